// Writes region names and card captions wherever they cover nothing already written.

import { mostLinkedFirst } from "./sea.js";
import { cardRadius, hubRadius, inView } from "./shapes.js";

const FONT = getComputedStyle(document.body).fontFamily;
const CAPTION_SCALE = 26; // zoomed out further, captions would bury the cards
const CAPTIONED_MATCHES = 5;
const MOST_CAPTIONS = 60;
const CAPTION_WIDTH = 150;
const ZOOM_BUTTONS = { width: 175, height: 48 };

export function drawLabels(pen, camera, sea) {
  const taken = [[camera.width - ZOOM_BUTTONS.width, camera.height - ZOOM_BUTTONS.height, 999, 999]];
  const occupy = (node, radius) =>
    taken.push([camera.screenX(node.x) - radius, camera.screenY(node.y) - radius, radius * 2, radius * 2]);

  /** Tries below and above the node, and also beside a card. */
  function write(node, text, clearance, { size, color, plate }) {
    const [width, height] = [pen.measureText(text).width + size, size * 1.6];
    const [x, y] = [camera.screenX(node.x), camera.screenY(node.y)];
    const centred = Math.min(Math.max(x - width / 2, 2), camera.width - width - 2);
    const sides = [
      [centred, y + clearance, width, height],
      [centred, y - clearance - height, width, height],
      [x + clearance, y - height / 2, width, height],
      [x - clearance - width, y - height / 2, width, height],
    ];
    const box = sides.slice(0, node.cards ? 2 : 4).find((each) => fits(each, camera) && !taken.some((other) => overlap(each, other)));
    if (!box) return false;
    taken.push(box);
    pen.fillStyle = plate;
    pen.beginPath();
    pen.roundRect(...box, height / 2);
    pen.fill();
    pen.fillStyle = color;
    pen.fillText(text, box[0] + size / 2, box[1] + height / 2 + 0.5);
    return true;
  }

  pen.globalAlpha = 1;
  pen.textBaseline = "middle";
  const regions = sea.regions.filter((region) => inView(region, camera, 0));
  for (const region of regions) occupy(region, hubRadius(region, camera));
  const isClose = camera.scale >= CAPTION_SCALE;
  const cards = (sea.lit ? [...sea.lit] : isClose ? mostLinkedFirst(sea.cards) : []).filter((card) =>
    inView(card, camera, 0),
  );
  const isSparse = cards.length <= MOST_CAPTIONS * 2;
  if (isSparse) for (const card of cards) occupy(card, cardRadius(card, camera));

  const size = camera.scale > 12 ? 14 : camera.width < 500 ? 11 : 12.5;
  const nameStyle = { size, color: sea.lit ? "#9db0c0" : "#f1f6fc", plate: "#071020d0" };
  pen.font = `600 ${size}px ${FONT}`;
  for (const region of regions) {
    const room = region.radius * camera.scale * 2.3;
    for (let words = region.words.length; words > 0; words--) {
      const text = region.words.slice(0, words).join(" · ");
      if (words > 1 && pen.measureText(text).width > room) continue;
      // Where cards are few, a name moves out towards the rim rather than hide one.
      const hub = hubRadius(region, camera) + 4;
      const steps = isSparse ? [0, 0.25, 0.5, 0.75, 1] : [0];
      const clearances = steps.map((step) => hub + step * region.radius * camera.scale);
      if (clearances.some((clearance) => write(region, text, clearance, nameStyle))) break;
    }
  }

  if (!isSparse) for (const card of cards) occupy(card, cardRadius(card, camera));
  const captionStyle = { size: 11.5, color: "#bfd0e0", plate: "#071020a0" };
  pen.font = `${captionStyle.size}px ${FONT}`;
  let left = isClose ? MOST_CAPTIONS : isSparse ? CAPTIONED_MATCHES : 0;
  for (const card of cards.slice(0, left * 4)) {
    card.caption ??= shorten(pen, card.summary);
    if (write(card, card.caption, cardRadius(card, camera) + 3, captionStyle) && --left === 0) break;
  }
}

function shorten(pen, text) {
  let kept = "";
  for (const { segment } of new Intl.Segmenter(undefined, { granularity: "word" }).segment(text)) {
    if (pen.measureText(kept + segment).width > CAPTION_WIDTH) {
      return `${kept.replace(/[\s\p{P}]+$/u, "") || [...segment].slice(0, 12).join("")}…`;
    }
    kept += segment;
  }
  return kept;
}

const fits = ([x, y, width, height], camera) =>
  x >= 0 && y >= 0 && x + width <= camera.width && y + height <= camera.height;

const overlap = ([ax, ay, aw, ah], [bx, by, bw, bh]) =>
  ax < bx + bw && bx < ax + aw && ay < by + bh && by < ay + ah;
