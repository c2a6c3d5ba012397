// From cards to the graph's points and lines. Each session is a chain of turns, and a claim hangs on the turn it quotes.
import type { Card } from "../types";

export interface Point {
  id: string;
  card?: Card; // none for a turn that is known only from its claims
  x: number;
  y: number;
  vx?: number;
  vy?: number;
  expandable: boolean;
  arrived: number; // when it appeared on a graph that was already up; else 0
}

export interface Line {
  kind: string;
  source: Point;
  target: Point;
}

export interface Drawing {
  nodes: Point[];
  links: Line[];
}

export const NEXT = "next";
export const QUOTES = "quotes";
export const STEP = 64;

export const isTurn = (point: Point) => !point.card || point.card.type === "turn";
export const radiusOf = (point: Point) => (isTurn(point) ? 2.6 : 4 + (point.card?.importance || 3) * 0.8);

/** Points that were in `before` are the same objects still, so a live change moves nothing far. */
export function drawingOf(cards: Card[], expandable: string[], before: Drawing): Drawing {
  const known = new Map(before.nodes.map((point) => [point.id, point]));
  const isUpdate = cards.filter((card) => known.has(card.id)).length * 2 >= cards.length;
  const points = new Map<string, Point>();
  const links: Line[] = [];
  const pointFor = (id: string, card?: Card): Point => {
    const fresh = { id, x: Number.NaN, y: Number.NaN, expandable: false, arrived: isUpdate ? Date.now() : 0 };
    const point = points.get(id) ?? Object.assign((isUpdate && known.get(id)) || fresh, { card });
    point.card ??= card;
    point.expandable = expandable.includes(id);
    points.set(id, point);
    return point;
  };

  const lastTurns = new Map<string, Point>();
  const anchors = new Set<Point>();
  for (const card of cards.toSorted((a, b) => a.created.localeCompare(b.created) || a.turn.localeCompare(b.turn))) {
    const point = pointFor(card.id, card);
    const turn = card.type === "turn" ? point : card.turn && pointFor(card.turn);
    const last = lastTurns.get(card.session);
    if (turn && last && !anchors.has(turn)) links.push({ kind: NEXT, source: last, target: turn });
    if (turn && turn !== point) links.push({ kind: QUOTES, source: point, target: turn });
    if (turn) lastTurns.set(card.session, turn);
    anchors.add(turn || point);
  }
  for (const card of cards) {
    for (const [kind, ids] of Object.entries(card.links)) {
      const targets = ids.flatMap((id) => points.get(id) ?? []);
      links.push(...targets.map((target) => ({ kind, source: pointFor(card.id), target })));
    }
  }
  if (!isUpdate) meander([...anchors]);
  placeBesideNeighbours([...points.values()], links);
  return { nodes: [...points.values()], links };
}

/** Oldest first, in rows that turn at the edge, so that the chain starts out untangled. */
function meander(anchors: Point[]) {
  const columns = Math.ceil(Math.sqrt(anchors.length * 1.6));
  const rows = Math.ceil(anchors.length / columns);
  anchors.forEach((point, index) => {
    const row = Math.floor(index / columns);
    const column = row % 2 ? columns - 1 - (index % columns) : index % columns;
    point.x = (column - (columns - 1) / 2) * STEP;
    point.y = (row - (rows - 1) / 2) * STEP * 1.8;
  });
}

function placeBesideNeighbours(points: Point[], links: Line[]) {
  const isPlaced = (point: Point) => !Number.isNaN(point.x);
  const goldenAngle = 2.39996;
  const turnsFirst = points.toSorted((a, b) => Number(isTurn(b)) - Number(isTurn(a)));
  turnsFirst.forEach((point, index) => {
    if (isPlaced(point)) return;
    const beside = links.flatMap(({ source, target }) =>
      source === point ? [target] : target === point ? [source] : [],
    );
    const origin = beside.find(isPlaced) ?? { x: 0, y: 0 };
    point.x = origin.x + Math.cos(index * goldenAngle) * STEP * 0.6;
    point.y = origin.y + Math.sin(index * goldenAngle) * STEP * 0.6;
  });
}

/** A weak pull to the middle, which keeps unlinked parts in view. */
export function gravity() {
  let points: Point[] = [];
  const pull = (alpha: number) => {
    for (const point of points) {
      point.vx = (point.vx ?? 0) - point.x * 0.035 * alpha;
      point.vy = (point.vy ?? 0) - point.y * 0.035 * alpha;
    }
  };
  return Object.assign(pull, {
    initialize(all: object[]) {
      points = all as Point[];
    },
  });
}
