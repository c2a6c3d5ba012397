// From cards to the graph's points and lines. Time runs downwards, column after column: each session is a chain of
// turns, and a claim hangs on the turn that it quotes. Arranged by links instead, they start from these places.
import type { Card } from "../types";

export interface Point {
  id: string;
  card?: Card; // none for a turn that is known only from its claims
  x: number;
  y: number;
  vx?: number;
  vy?: number;
  home: { x: number; y: number };
  row: number; // counted through all columns
  side: 1 | -1; // of its label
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
  inColumns: boolean; // false while one column, with claims on both sides, holds them all
  byLinks: boolean;
  isUpdate: boolean; // of the drawing before it, whose points then glide to their new places
}

export const NO_DRAWING: Drawing = { nodes: [], links: [], inColumns: false, byLinks: false, isUpdate: false };
export const NEXT = "next";
export const QUOTES = "quotes";
export const ROW = 46;
export const COLUMN = 270;
const BRANCH = { single: 48, inColumns: 24 };
const MOST_IN_ONE_COLUMN = 14;
const MOST_IN_AN_UPDATE = 12;

export const isTurn = (point: Point) => !point.card || point.card.type === "turn";
export const radiusOf = (point: Point) => (isTurn(point) ? 2.6 : 4 + (point.card?.importance || 3) * 0.8);

/** A turn with its claims, or a node that quotes no turn. */
interface Group {
  session: string;
  turn?: Point;
  claims: Point[];
}

export function drawingOf(cards: Card[], expandable: string[], before: Drawing, byLinks: boolean): Drawing {
  const known = new Map(before.nodes.flatMap((point) => (point.card ? [[point.id, point]] : [])));
  const kept = cards.filter((card) => known.has(card.id)).length;
  const isUpdate =
    byLinks === before.byLinks && kept > 0 && Math.max(cards.length, known.size) - kept <= MOST_IN_AN_UPDATE;
  const earlier = new Map(isUpdate ? before.nodes.map((point) => [point.id, point]) : []);
  const points = new Map<string, Point>();
  const pointFor = (id: string, card?: Card): Point => {
    const fresh = { id, x: Number.NaN, y: 0, home: { x: 0, y: 0 }, row: 0, side: 1 as const, expandable: false };
    const point: Point = points.get(id) ?? earlier.get(id) ?? { ...fresh, arrived: isUpdate ? Date.now() : 0 };
    point.card = card ?? (points.has(id) ? point.card : undefined);
    point.expandable = expandable.includes(id);
    points.set(id, point);
    return point;
  };

  const groups = new Map<string, Group>();
  for (const card of cards.toSorted((a, b) => a.created.localeCompare(b.created) || a.id.localeCompare(b.id))) {
    const point = pointFor(card.id, card);
    const turn = card.type === "turn" ? point : card.turn ? pointFor(card.turn) : undefined;
    const group = groups.get((turn ?? point).id) ?? { session: card.session, turn, claims: [] };
    if (point !== turn) group.claims.push(point);
    groups.set((turn ?? point).id, group);
  }
  // Sessions that ran side by side are drawn one after the other.
  const ordered = [...Map.groupBy(groups.values(), (group) => (group.turn ? group.session : group)).values()].flat();
  const inColumns =
    ordered.reduce((rows, group) => rows + Math.ceil(group.claims.length / 2 || 1), 0) > MOST_IN_ONE_COLUMN;
  if (inColumns) inManyColumns(ordered, cards.length, isUpdate && cards.length === known.size);
  else inOneColumn(ordered);
  for (const point of points.values()) if (Number.isNaN(point.x)) Object.assign(point, point.home);
  return {
    nodes: [...points.values()],
    links: [...chainsOf(ordered, byLinks), ...linksOf(points)],
    inColumns,
    byLinks,
    isUpdate,
  };
}

function inOneColumn(groups: Group[]) {
  let [y, count] = [0, 0];
  for (const { turn, claims } of groups) {
    const height = Math.max(0, Math.ceil(claims.length / 2) - 1) * ROW * 0.6;
    if (turn) Object.assign(turn, { home: { x: 0, y: y + height / 2 }, side: 1 });
    claims.forEach((point, index) => {
      point.side = count++ % 2 ? 1 : -1;
      point.home = { x: point.side * BRANCH.single, y: y + Math.floor(index / 2) * ROW * 0.6 + (turn ? 12 : 0) };
    });
    y += height + ROW * 1.15;
  }
}

/** When the oldest node leaves as a new one comes, the rest keep their rows. */
function inManyColumns(groups: Group[], count: number, isSliding: boolean) {
  const rows = Math.max(MOST_IN_ONE_COLUMN, Math.ceil(Math.sqrt(count * 4.2)));
  let row = (isSliding && (groups[0]?.claims[0] ?? groups[0]?.turn)?.row) || 0;
  const place = (point: Point, indent: number, drop: number) =>
    Object.assign(point, {
      row,
      side: 1,
      home: { x: Math.floor(row / rows) * COLUMN + indent, y: (row % rows) * ROW + drop },
    });
  for (const { turn, claims } of groups) {
    if (claims.length <= rows && (row % rows) + claims.length > rows) row += rows - (row % rows);
    if (turn) place(turn, 0, claims.length ? -14 : 0);
    for (const point of claims) {
      place(point, BRANCH.inColumns, 0);
      row++;
    }
    if (!claims.length) row++;
  }
}

function chainsOf(groups: Group[], byLinks: boolean): Line[] {
  return groups.flatMap(({ session, turn, claims }, index) => {
    if (!turn) return [];
    const last = groups[index - 1];
    const lines = claims.map((source) => ({ kind: QUOTES, source, target: turn }));
    const continues = last?.turn && last.session === session && (byLinks || last.turn.home.x === turn.home.x);
    return continues && last.turn ? [{ kind: NEXT, source: last.turn, target: turn }, ...lines] : lines;
  });
}

function linksOf(points: Map<string, Point>): Line[] {
  return [...points.values()].flatMap((source) =>
    Object.entries(source.card?.links ?? {}).flatMap(([kind, ids]) =>
      ids.flatMap((id) => points.get(id) ?? []).map((target) => ({ kind, source, target })),
    ),
  );
}
