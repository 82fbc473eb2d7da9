// Which part of the map the canvas shows.

import { bounds } from "./sea.js";

const GLIDE_MS = 350;
const LARGEST_SCALE = 170;
const LARGEST_FITTED_SCALE = 75;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

export class Camera {
  x = 0;
  y = 0;
  scale = 1; // pixels for each unit of the map
  width = 0;
  height = 0;
  smallestScale = 0;
  #glide = 0;

  constructor(onMove) {
    this.onMove = onMove;
  }

  screenX(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  screenY(y) {
    return (y - this.y) * this.scale + this.height / 2;
  }

  toMap({ x, y }) {
    return {
      x: (x - this.width / 2) / this.scale + this.x,
      y: (y - this.height / 2) / this.scale + this.y,
    };
  }

  jumpTo(view) {
    cancelAnimationFrame(this.#glide);
    Object.assign(this, view);
    this.onMove();
  }

  glideTo({ x, y, scale }) {
    if (stillness.matches) return this.jumpTo({ x, y, scale });
    const from = { ...this };
    const start = performance.now();
    const step = () => {
      const done = 1 - (1 - Math.min(1, (performance.now() - start) / GLIDE_MS)) ** 3;
      this.jumpTo({
        x: from.x + (x - from.x) * done,
        y: from.y + (y - from.y) * done,
        scale: from.scale * (scale / from.scale) ** done,
      });
      if (done < 1) this.#glide = requestAnimationFrame(step);
    };
    step();
  }

  pan(right, down) {
    this.jumpTo({ x: this.x - right / this.scale, y: this.y - down / this.scale });
  }

  /** Keeps what is at `point` of the canvas in place. */
  zoom(factor, point = { x: this.width / 2, y: this.height / 2 }) {
    const fixed = this.toMap(point);
    const scale = Math.min(Math.max(this.scale * factor, this.smallestScale), LARGEST_SCALE);
    const kept = this.scale / scale;
    this.jumpTo({
      x: fixed.x + (this.x - fixed.x) * kept,
      y: fixed.y + (this.y - fixed.y) * kept,
      scale,
    });
  }

  /** The view that holds these regions or cards. */
  around(nodes) {
    const { x, y, width, height } = bounds(nodes);
    const scale = Math.min((this.width * 0.93) / width, (this.height * 0.9) / height);
    return { x, y, scale: Math.min(scale, LARGEST_FITTED_SCALE) };
  }
}
