// The forces that place the points, and the view that shows them.
import type { ForceGraphMethods } from "react-force-graph-2d";
import { COLUMN, type Drawing, isTurn, type Line, NEXT, type Point, QUOTES, ROW } from "./layout";

const LEAST_LEGIBLE_ZOOM = 0.9;

const span = (values: number[]) => [Math.min(...values), Math.max(...values)] as const;

function pullTowards(goal: (point: Point) => { x: number; y: number }, strength: (alpha: number) => number) {
  let points: Point[] = [];
  const pull = (alpha: number) => {
    for (const point of points) {
      point.vx = (point.vx ?? 0) + (goal(point).x - point.x) * strength(alpha);
      point.vy = (point.vy ?? 0) + (goal(point).y - point.y) * strength(alpha);
    }
  };
  return Object.assign(pull, {
    initialize(all: object[]) {
      points = all as Point[];
    },
  });
}

export function setForces(graph: ForceGraphMethods<Point, Line>, byLinks: boolean) {
  const isStructural = (line: Line) => line.kind === QUOTES || line.kind === NEXT;
  const toMiddle = pullTowards(
    () => ({ x: 0, y: 0 }),
    (alpha) => alpha * 0.06,
  );
  graph.d3Force("center", null).d3Force(
    "pull",
    byLinks
      ? toMiddle
      : pullTowards(
          (point) => point.home,
          () => 0.25,
        ),
  );
  graph.d3Force("charge")?.strength((point: Point) => (byLinks ? (isTurn(point) ? -60 : -300) : 0));
  graph
    .d3Force("link")
    ?.distance((line: Line) => (isStructural(line) ? 0.7 : 1.8) * ROW)
    .strength((line: Line) => (byLinks ? (line.kind === QUOTES ? 0.9 : 0.25) : 0));
}

/** The view of the whole drawing. Given `keep`, it would rather stay legible around that node, or the newest. */
export function framing(drawing: Drawing, size: { width: number; height: number }, keep?: string) {
  const places = drawing.nodes.map((point) => (drawing.byLinks ? point : point.home));
  const [left, right] = span(places.map(({ x }) => x));
  const [top, bottom] = span(places.map(({ y }) => y));
  const y = (top + bottom) / 2;
  const down = (size.height - 140) / (bottom - top || 1);
  if (drawing.byLinks) {
    const zoom = Math.min(1.8, down, (size.width * 0.7) / (right - left || 1));
    return { x: (left + right) / 2 + (size.width * 0.07) / zoom, y, zoom };
  }
  if (!drawing.inColumns) return { x: 0, y, zoom: Math.min(2.1, down, (size.width * 0.3) / (right - left || 1)) };
  const [start, end] = [left - 30, right + COLUMN - 30];
  const zoom = Math.min(1.3, down, Math.max(size.width / (end - start), keep === undefined ? 0 : LEAST_LEGIBLE_ZOOM));
  const reach = Math.min(size.width / zoom, end - start) / 2;
  const wanted = (drawing.nodes.find((point) => point.id === keep)?.home.x ?? end) + COLUMN / 3;
  return { x: Math.max(start + reach, Math.min(end - reach, wanted)), y, zoom };
}
