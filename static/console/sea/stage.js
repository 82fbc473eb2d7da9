// The canvas: when to draw, and what lies under a point.

import { Camera } from "./camera.js";
import { drawLabels } from "./labels.js";
import * as shapes from "./shapes.js";

// With more cards than this, a moving camera shifts the last picture, and draws anew at rest.
const MOST_CARDS_DRAWN_IN_MOTION = 800;
const REST_MS = 90;

export class Stage {
  sea = null;
  focus = null;
  camera = new Camera(() => this.#onCameraMove());
  #picture = document.createElement("canvas");
  #pictured = null; // the camera that the picture was drawn with; null when it is out of date
  #frame = 0;
  #rest = 0;

  constructor(canvas, onDraw) {
    this.canvas = canvas;
    this.onDraw = onDraw;
    new ResizeObserver(() => this.measure()).observe(canvas);
  }

  measure() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const { camera } = this;
    const growth = camera.width ? Math.min(width, height) / Math.min(camera.width, camera.height) : 1;
    if (width && height) Object.assign(camera, { width, height, scale: camera.scale * growth });
    this.redraw();
  }

  redraw() {
    this.#pictured = null;
    this.#requestFrame();
  }

  setFocus(node) {
    this.focus = node;
    this.#requestFrame();
  }

  /** The nearest card or region whose edge is within `reach` pixels. */
  nodeAt(point, reach) {
    const { camera, sea } = this;
    let nearest = null;
    for (const node of sea ? [...sea.cards, ...sea.regions] : []) {
      const radius = node.cards ? shapes.hubRadius(node, camera) : shapes.cardRadius(node, camera);
      const distance = Math.hypot(camera.screenX(node.x) - point.x, camera.screenY(node.y) - point.y);
      // A lit card is easier to hit than the dim ones around it.
      const gap = distance - radius - (sea.lit?.has(node) ? 4 : 0);
      if (gap < reach) [nearest, reach] = [node, gap];
    }
    return nearest;
  }

  #onCameraMove() {
    if (!(this.sea?.cards.length > MOST_CARDS_DRAWN_IN_MOTION)) return this.redraw();
    clearTimeout(this.#rest);
    this.#rest = setTimeout(() => this.redraw(), REST_MS);
    this.#requestFrame();
  }

  #requestFrame() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.camera.width) this.#draw();
    });
  }

  #draw() {
    const { camera, sea } = this;
    const pen = this.#blank(this.canvas);
    shapes.drawSky(pen, camera);
    if (!sea) return;
    if (!this.#pictured) {
      const picturePen = this.#blank(this.#picture);
      for (const layer of [shapes.drawRegions, shapes.drawLinks, shapes.drawCards, shapes.drawHubs]) {
        layer(picturePen, camera, sea);
      }
      drawLabels(picturePen, camera, sea);
      this.#pictured = { ...camera };
    }
    const { x, y, scale, width, height } = this.#pictured;
    const growth = camera.scale / scale;
    pen.globalAlpha = 1;
    pen.drawImage(
      this.#picture,
      camera.screenX(x) - (width * growth) / 2,
      camera.screenY(y) - (height * growth) / 2,
      width * growth,
      height * growth,
    );
    if (this.focus) shapes.drawFocus(pen, camera, this.focus);
    this.onDraw();
  }

  #blank(canvas) {
    const { width, height } = this.camera;
    const pixels = [width, height].map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
    const pen = canvas.getContext("2d");
    pen.setTransform(pixels[0] / width, 0, 0, pixels[1] / height, 0, 0);
    pen.clearRect(0, 0, width, height);
    return pen;
  }
}
