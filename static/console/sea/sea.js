// The map's cards, regions and links, and which of them are shown or lit.

const OPENING_LINKS_PER_CARD = 1.1;
const TURNS_TRIED = 36;
const ROOM_AROUND_CARD = 3;

export class Sea {
  links = []; // those at or above the threshold
  lit = null; // a set of cards, or null when all are

  constructor(chart, { kinds, nameOf, aspect }) {
    const place = bestTurn(chart.regions, aspect);
    this.total = chart.total;
    this.regions = chart.regions.map((region, number) => ({
      ...region,
      ...place(region.x, region.y),
      color: region.basis === "waiting" ? "#8fa1b5" : `hsl(${(195 + number * 137.5) % 360} 75% 68%)`,
      cards: [],
    }));
    this.cards = chart.cards.map(([key, kind, pinned, summary, number, x, y]) => {
      const region = this.regions[number];
      const card = { key, kind: kinds.get(kind), pinned, summary, region, ...place(x, y), linked: [] };
      region.cards.push(card);
      return card;
    });
    this.regions.forEach((region, number) => {
      if (region.basis === "kind") region.color = region.cards[0].kind.color;
      if (!region.words.length) region.words = [nameOf(region, number + 1)];
      region.name = region.words.join(" · ");
    });
    this.byKey = new Map(this.cards.map((card) => [card.key, card]));
    this.allLinks = chart.links.map(([from, to, similarity]) => ({
      from: this.cards[from],
      to: this.cards[to],
      similarity,
    }));
  }

  /** The slider's range comes from these links, so it suits any model. */
  thresholds() {
    const at = (index) => Math.floor(this.allLinks.at(index).similarity * 100) / 100;
    const opening = Math.min(this.cards.length * OPENING_LINKS_PER_CARD, this.allLinks.length * 0.5);
    return { min: at(-1), max: at(0), value: at(Math.floor(opening)) };
  }

  linkFrom(threshold) {
    this.links = this.allLinks.filter((link) => link.similarity >= threshold);
    for (const card of this.cards) card.linked = [];
    for (const { from, to } of this.links) {
      from.linked.push(to);
      to.linked.push(from);
    }
  }

  isLit(card) {
    return this.lit?.has(card) ?? true;
  }

  /** A region takes its cards along. */
  move(node, right, down) {
    for (const each of [node, ...(node.cards ?? [])]) {
      each.x += right;
      each.y += down;
    }
  }
}

/** Turns the map to the angle at which it best fills a canvas of this width to height. */
function bestTurn(regions, aspect) {
  const turns = Array.from({ length: TURNS_TRIED }, (_, step) => {
    const angle = (Math.PI * step) / TURNS_TRIED;
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    const place = (x, y) => ({ x: x * cos - y * sin, y: x * sin + y * cos });
    const { width, height } = bounds(regions.map(({ x, y, radius }) => ({ ...place(x, y), radius })));
    return { place, size: Math.max(width / aspect, height) };
  });
  return turns.reduce((best, turn) => (turn.size < best.size ? turn : best)).place;
}

/** The centre and size of the box around these regions or cards. */
export function bounds(nodes) {
  const extent = (axis) => {
    const low = Math.min(...nodes.map((node) => node[axis] - (node.radius ?? ROOM_AROUND_CARD)));
    const high = Math.max(...nodes.map((node) => node[axis] + (node.radius ?? ROOM_AROUND_CARD)));
    return [(low + high) / 2, high - low];
  };
  const [[x, width], [y, height]] = [extent("x"), extent("y")];
  return { x, y, width, height };
}

export function mostLinkedFirst(cards) {
  return cards.toSorted((a, b) => b.pinned - a.pinned || b.linked.length - a.linked.length);
}
