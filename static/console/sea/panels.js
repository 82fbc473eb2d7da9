// The parts of the map that are ordinary HTML. Card text enters them only as text nodes.

import { mostLinkedFirst } from "./sea.js";

const LISTED_CARDS = 12;
const TIP_GAP = 16;

export const root = document.querySelector(".sea");
export const part = (selector) => root.querySelector(selector);
export const cardUrl = (card) => root.dataset.cardUrl.replace(/KEY\/$/, `${card.key}/`);

const numbers = new Intl.NumberFormat(document.documentElement.lang);

/** The translated message of this name, with its numbers filled in. */
export function say(name, values = {}) {
  return root.dataset[name].replace(/\{(\w+)\}/g, (_, key) => numbers.format(values[key]));
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function dot(color) {
  const made = element("i");
  made.style.color = color;
  return made;
}

export function listCards(list, cards, stage) {
  const items = cards.slice(0, LISTED_CARDS).map((card) => {
    const link = element("a", { href: cardUrl(card) }, dot(card.kind.color), element("span", {}, card.summary));
    pointAt(link, card, stage);
    return element("li", {}, link);
  });
  list.replaceChildren(...items);
}

export function listRegions(stage) {
  for (const region of stage.sea.regions) {
    const count = element("small", {}, numbers.format(region.cards.length));
    const summary = element("summary", {}, dot(region.color), element("span", {}, region.name), count);
    const cards = element("ol", { className: "sea-cards" });
    region.entry = element("details", { name: "region" }, summary, cards);
    region.entry.addEventListener("toggle", () => {
      if (!region.entry.open) return;
      listCards(cards, mostLinkedFirst(region.cards), stage);
      stage.camera.glideTo(stage.camera.around([region]));
    });
    pointAt(summary, region, stage);
    part(".sea-regions").append(region.entry);
  }
}

function pointAt(control, node, stage) {
  for (const name of ["pointerenter", "focus"]) control.addEventListener(name, () => stage.setFocus(node));
  for (const name of ["pointerleave", "blur"]) control.addEventListener(name, () => stage.setFocus(null));
}

let described = null;

export function showTip({ focus: node, camera, canvas }) {
  const tip = part(".sea-tip");
  // A region that is pointed at in the list is named there already.
  const isWanted = node && (!node.cards || canvas.matches(":hover, :focus"));
  if (described !== (isWanted ? node : null)) {
    described = isWanted ? node : null;
    tip.replaceChildren(...(described ? describe(node) : []));
  }
  if (!described) return;
  const [x, y] = [camera.screenX(node.x), camera.screenY(node.y)];
  const { offsetWidth: width, offsetHeight: height } = tip;
  const left = Math.max(8, Math.min(x - width / 2, camera.width - width - 8));
  const top = y - TIP_GAP - height > 8 ? y - TIP_GAP - height : y + TIP_GAP;
  tip.style.translate = `${left}px ${Math.max(8, Math.min(top, camera.height - height - 8))}px`;
}

function describe(node) {
  if (node.cards) {
    return [element("b", {}, node.name), element("small", {}, say("cards", { cards: node.cards.length }))];
  }
  const { kind, linked, summary } = node;
  return [
    element("span", { className: `badge kind-${kind.name}` }, kind.label),
    element("small", {}, linked.length ? say("links", { links: linked.length }) : ""),
    element("p", {}, summary),
  ];
}
