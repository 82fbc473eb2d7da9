// Loads the map, and joins the canvas to its controls.

import { ZOOM_STEP, followKeys, followPointers } from "./controls.js";
import { lightOnRequest } from "./lighting.js";
import { cardUrl, listRegions, part, root, say, showTip } from "./panels.js";
import { Sea, mostLinkedFirst } from "./sea.js";
import { Stage } from "./stage.js";

const ASK_AGAIN_MS = 600;

const stage = new Stage(part("canvas"), () => showTip(stage));
const { camera } = stage;

const kinds = new Map(
  [...part(".sea-kinds").children].map((button) => {
    const { color } = getComputedStyle(button.firstChild);
    return [button.value, { name: button.value, label: button.textContent, color, button }];
  }),
);

function nameOf(region, number) {
  if (region.basis === "kind") return region.cards[0].kind.label;
  return say(region.basis === "waiting" ? "waiting" : "unnamed", { number });
}

function open(node, { ctrlKey, metaKey }) {
  if (node.cards) {
    node.entry.open = true;
    camera.glideTo(camera.around([node]));
  } else if (ctrlKey || metaKey) window.open(cardUrl(node));
  else location.assign(cardUrl(node));
}

const showAll = () => camera.glideTo(camera.around(stage.sea.regions));

/** Goes through the lit cards, or else through each region from its most linked card. */
function step(direction) {
  const { lit, regions } = stage.sea;
  const cards = lit ? [...lit] : regions.flatMap((region) => mostLinkedFirst(region.cards));
  const position = cards.indexOf(stage.focus);
  const card = cards.at((position < 0 ? Math.min(direction, 0) : position + direction) % cards.length);
  if (!card) return;
  stage.setFocus(card);
  camera.glideTo({ x: card.x, y: card.y, scale: Math.max(camera.scale, camera.around([card.region]).scale) });
}

function offerThreshold(sea) {
  const slider = part("#threshold");
  function apply() {
    sea.linkFrom(slider.valueAsNumber);
    slider.nextElementSibling.textContent = `≥ ${slider.valueAsNumber.toFixed(2)}`;
    const { cards, regions, links } = sea;
    const counts = { cards: cards.length, regions: regions.length, links: links.length };
    part(".sea-counts").textContent = say("counts", counts);
    stage.redraw();
  }
  if (sea.allLinks.length) Object.assign(slider, sea.thresholds());
  slider.parentElement.hidden = !sea.allLinks.length;
  slider.addEventListener("input", apply);
  apply();
}

function showNotes({ cards, regions, total }) {
  const sampled = part("[data-note=sampled]");
  sampled.textContent = say("sampled", { shown: cards.length, total });
  sampled.hidden = cards.length >= total;
  for (const basis of ["kind", "waiting"]) {
    part(`[data-note=${basis}]`).hidden = !regions.some((region) => region.basis === basis);
  }
}

function show(chart) {
  root.dataset.state = "ready";
  const aspect = stage.canvas.clientWidth / stage.canvas.clientHeight;
  const sea = (stage.sea = new Sea(chart, { kinds, nameOf, aspect }));
  for (const kind of new Set(sea.cards.map((card) => card.kind))) kind.button.hidden = false;
  offerThreshold(sea);
  showNotes(sea);
  listRegions(stage);
  stage.measure();
  camera.jumpTo(camera.around(sea.regions));
  camera.smallestScale = camera.scale / 3;
  lightOnRequest(stage);
}

async function fetchChart() {
  for (;;) {
    const response = await fetch(root.dataset.chartUrl);
    if (response.status !== 202) return response.json();
    await new Promise((resolve) => setTimeout(resolve, ASK_AGAIN_MS));
  }
}

followPointers(stage, { open });
followKeys(stage, { open, showAll, step });
part(".sea-zoom").addEventListener("click", ({ target: { value } }) => {
  if (value === "fit") showAll();
  else if (value) camera.zoom(value === "in" ? ZOOM_STEP : 1 / ZOOM_STEP);
});
// A page that the Back button restores could still quote a card that was just forgotten.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

const chart = await fetchChart().catch(() => null);
if (chart?.cards.length) show(chart);
else root.dataset.state = chart ? "empty" : "failed";
