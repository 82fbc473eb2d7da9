// Draws the sky, regions, links and cards, in CSS pixels.

const TURN = Math.PI * 2;
const STARS = 260;
const MOST_HALOS = 700;
const LINES_PER_PATH = 64; // one long path of crossing lines is slow to draw

const fraction = (seed) => Math.abs(Math.sin(seed) * 43758.5) % 1;
const stars = Array.from({ length: STARS }, (_, n) => [1.3, 2.9, 4.7].map((k) => fraction(n * k + k)));
const glows = new Map();

export const cardRadius = (card, { scale }) =>
  Math.max(1.1, scale ** 0.62 * 0.4) * (0.8 + 0.27 * Math.sqrt(Math.min(card.linked.length, 16)));

export const hubRadius = (region, { scale }) =>
  Math.min(20, 3.5 + scale ** 0.6 * (0.75 + region.radius * 0.025));

const rimRadius = (region, { scale }) => (region.radius + 0.35) * scale;

export function inView(node, camera, margin = 20) {
  const [x, y] = [camera.screenX(node.x), camera.screenY(node.y)];
  return x > -margin && y > -margin && x < camera.width + margin && y < camera.height + margin;
}

export function drawSky(pen, camera) {
  const { width, height, scale } = camera;
  const wrap = (value, length) => ((value % length) + length) % length;
  const cell = scale * 2 ** Math.ceil(Math.log2(44 / scale));
  pen.fillStyle = "#7fb2ff";
  pen.globalAlpha = 0.055;
  for (let x = wrap(camera.screenX(0), cell); x < width; x += cell) pen.fillRect(x | 0, 0, 1, height);
  for (let y = wrap(camera.screenY(0), cell); y < height; y += cell) pen.fillRect(0, y | 0, width, 1);
  pen.fillStyle = "#cfe2ff";
  for (const [x, y, nearness] of stars) {
    const drift = nearness * 0.15;
    const size = 0.6 + nearness ** 3;
    pen.globalAlpha = 0.12 + nearness * 0.4;
    pen.fillRect(
      wrap(x * width + camera.screenX(0) * drift, width),
      wrap(y * height + camera.screenY(0) * drift, height),
      size,
      size,
    );
  }
}

export function drawRegions(pen, camera, sea) {
  for (const region of sea.regions) {
    pen.globalAlpha = sea.lit ? 0.1 : 0.3;
    glow(pen, camera, region, region.color, region.radius * camera.scale * 1.55);
    pen.globalAlpha = Math.min(0.16, camera.scale / 220);
    ring(pen, camera, region, region.color, rimRadius(region, camera), 1);
  }
}

export function drawLinks(pen, camera, sea) {
  const strength = Math.min(0.6, 0.2 + camera.scale / 70) * (sea.lit ? 0.3 : 1);
  const groups = Map.groupBy(
    sea.links.filter(({ from, to }) => inView(from, camera) || inView(to, camera)),
    ({ from, to }) => (from.region === to.region ? from.region : null),
  );
  // Links between regions are long, and would veil the map unless they faded as they multiply.
  const crossing = Math.min(0.75, 4.5 / Math.sqrt(groups.get(null)?.length ?? 1));
  for (const [region, links] of groups) {
    pen.strokeStyle = region?.color ?? "#9cc3f0";
    pen.globalAlpha = strength * (region ? 1 : crossing);
    lines(pen, camera, links, camera.scale > 25 ? 1.2 : 1 / devicePixelRatio);
  }
}

export function drawCards(pen, camera, sea) {
  const shown = Map.groupBy(sea.cards.filter((card) => inView(card, camera)), (card) => sea.isLit(card));
  const lit = shown.get(true) ?? [];
  pen.globalAlpha = 0.2;
  for (const card of shown.get(false) ?? []) dot(pen, camera, card, cardRadius(card, camera));
  const few = sea.lit?.size <= 100;
  if (lit.length <= MOST_HALOS) {
    pen.globalAlpha = few ? 0.85 : 0.45;
    for (const card of lit) {
      glow(pen, camera, card, card.kind.color, cardRadius(card, camera) * 3 + (few ? 11 : 0));
    }
  }
  pen.globalAlpha = 1;
  for (const cards of Map.groupBy(lit, (card) => card.kind).values()) {
    for (const card of cards) dot(pen, camera, card, cardRadius(card, camera) + (few ? 1.5 : 0));
  }
  pen.globalAlpha = 0.8;
  for (const card of lit.filter((each) => each.pinned)) {
    ring(pen, camera, card, "#fff", cardRadius(card, camera) + 2.5, 1);
  }
}

export function drawHubs(pen, camera, sea) {
  for (const region of sea.regions) {
    const radius = hubRadius(region, camera);
    pen.globalAlpha = sea.lit ? 0.25 : 0.9;
    glow(pen, camera, region, region.color, radius * 3.2);
    pen.globalAlpha = sea.lit ? 0.5 : 1;
    dot(pen, camera, region, radius, "#0a1526");
    ring(pen, camera, region, region.color, radius, 1.5);
    dot(pen, camera, region, radius * 0.55, region.color);
  }
}

/** Marks the card or region under the pointer or the keyboard. */
export function drawFocus(pen, camera, node) {
  if (node.cards) {
    pen.globalAlpha = 0.5;
    ring(pen, camera, node, node.color, rimRadius(node, camera), 1);
    return;
  }
  pen.globalAlpha = 0.85;
  pen.strokeStyle = "#e8f2ff";
  lines(pen, camera, node.linked.map((to) => ({ from: node, to })), 1.3);
  pen.globalAlpha = 1;
  for (const card of [...node.linked, node]) dot(pen, camera, card, cardRadius(card, camera) + 1.5);
  ring(pen, camera, node, "#fff", cardRadius(node, camera) + 5, 1.5);
}

function circle(pen, camera, node, radius) {
  pen.beginPath();
  pen.arc(camera.screenX(node.x), camera.screenY(node.y), radius, 0, TURN);
}

function dot(pen, camera, node, radius, color = node.kind.color) {
  pen.fillStyle = color;
  circle(pen, camera, node, radius);
  pen.fill();
}

function ring(pen, camera, node, color, radius, width) {
  pen.strokeStyle = color;
  pen.lineWidth = width;
  circle(pen, camera, node, radius);
  pen.stroke();
}

function lines(pen, camera, links, width) {
  pen.lineWidth = width;
  for (let start = 0; start < links.length; start += LINES_PER_PATH) {
    pen.beginPath();
    for (const { from, to } of links.slice(start, start + LINES_PER_PATH)) {
      pen.moveTo(camera.screenX(from.x), camera.screenY(from.y));
      pen.lineTo(camera.screenX(to.x), camera.screenY(to.y));
    }
    pen.stroke();
  }
}

function glow(pen, camera, node, color, radius) {
  if (!glows.has(color)) glows.set(color, paintGlow(color));
  const [x, y] = [camera.screenX(node.x), camera.screenY(node.y)];
  pen.drawImage(glows.get(color), x - radius, y - radius, radius * 2, radius * 2);
}

function paintGlow(color) {
  const radius = 96;
  const canvas = new OffscreenCanvas(radius * 2, radius * 2);
  const pen = canvas.getContext("2d");
  const fading = pen.createRadialGradient(radius, radius, 0, radius, radius, radius);
  for (let step = 0; step <= 10; step++) {
    fading.addColorStop(step / 10, `rgb(0 0 0 / ${(1 - (step / 10) ** 1.5) ** 2.5})`);
  }
  pen.fillStyle = fading;
  pen.fillRect(0, 0, radius * 2, radius * 2);
  pen.globalCompositeOperation = "source-in";
  pen.fillStyle = color;
  pen.fillRect(0, 0, radius * 2, radius * 2);
  return canvas;
}
