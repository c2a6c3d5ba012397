// Drawing on the graph's canvas. Sizes are in screen pixels, so words stay legible at any zoom.
import { clipped } from "../format";
import { isRetired } from "../parts/NodeRow";
import { colourOf, paintOf } from "../theme";
import { isTurn, type Line, NEXT, type Point, QUOTES, radiusOf } from "./layout";

type Canvas = CanvasRenderingContext2D;
type Box = [left: number, top: number, right: number, bottom: number];

export interface Focus {
  selected: string;
  hovered: string;
  near: Set<string>; // the hovered or selected point, and those linked to it
}

interface LineStyle {
  colour: string;
  width: number;
  dash?: number[];
  arrow?: boolean;
}

const RELATED: LineStyle = { colour: "var(--faint)", width: 1, dash: [2, 3] };
const LINE_STYLES: Record<string, LineStyle> = {
  supersedes: { colour: "var(--warn)", width: 1.6, arrow: true },
  contradicts: { colour: "var(--bad)", width: 1.6, dash: [5, 3], arrow: true },
  refines: { colour: "var(--accent)", width: 1.3, arrow: true },
  supports: { colour: "var(--good)", width: 1.3, arrow: true },
  derived_from: { colour: colourOf("episodic"), width: 1, dash: [5, 3], arrow: true },
  [QUOTES]: { colour: "var(--edge)", width: 1 },
  [NEXT]: { colour: "var(--edge)", width: 2.6 },
};
const LABEL = { size: 11.5, line: 14, letters: 25, most: 70 };
export const ARRIVAL_MS = 4000;

export const styleOf = (kind: string) => LINE_STYLES[kind] ?? RELATED;
export const isTyped = (line: Line) => line.kind !== NEXT && line.kind !== QUOTES;

/** Points shrink and grow less than the space between them. */
export const drawnRadius = (point: Point, zoom: number) => (radiusOf(point) * Math.min(1.25, zoom ** 0.5)) / zoom;

function circle(canvas: Canvas, point: Point, radius: number) {
  canvas.beginPath();
  canvas.arc(point.x, point.y, radius, 0, 2 * Math.PI);
}

function ring(canvas: Canvas, point: Point, radius: number, colour: string, width: number, dash: number[] = []) {
  circle(canvas, point, radius);
  canvas.setLineDash(dash);
  canvas.lineWidth = width;
  canvas.strokeStyle = paintOf(colour);
  canvas.stroke();
}

export function paintPoint(point: Point, canvas: Canvas, zoom: number, focus: Focus) {
  const { card } = point;
  const radius = drawnRadius(point, zoom);
  const colour = isTurn(point) ? "var(--faint)" : colourOf(card?.type ?? "");
  const isHollow = card && (card.status === "pending" || isRetired(card));
  canvas.save();
  circle(canvas, point, radius + 1.5 / zoom);
  canvas.fillStyle = paintOf("var(--ground)");
  canvas.fill();
  canvas.globalAlpha = (focus.hovered && !focus.near.has(point.id) ? 0.3 : 1) * (card && isRetired(card) ? 0.55 : 1);
  if (isHollow) {
    ring(canvas, point, radius - 1 / zoom, colour, 2 / zoom, card.status === "pending" ? [3 / zoom, 2 / zoom] : []);
  } else {
    circle(canvas, point, radius);
    canvas.fillStyle = paintOf(colour);
    canvas.fill();
  }
  if (card?.markers.some((marker) => ["conflicted", "blocked", "uncommitted"].includes(marker))) {
    ring(canvas, point, radius + 2.5 / zoom, "var(--bad)", 1.5 / zoom);
  }
  if (point.expandable) paintPlus(canvas, point, radius * 0.5, zoom, isHollow ? colour : "var(--ground)");
  if (point.id === focus.selected) ring(canvas, point, radius + 4.5 / zoom, "var(--ink)", 1.5 / zoom);
  if (Date.now() - point.arrived < ARRIVAL_MS && !isTurn(point)) {
    canvas.globalAlpha = 0.22;
    ring(canvas, point, radius + 6 / zoom, colour, 9 / zoom);
  }
  canvas.restore();
}

function paintPlus(canvas: Canvas, { x, y }: Point, arm: number, zoom: number, colour: string) {
  const half = 0.7 / zoom;
  canvas.fillStyle = paintOf(colour);
  canvas.fillRect(x - arm, y - half, 2 * arm, 2 * half);
  canvas.fillRect(x - half, y - arm, 2 * half, 2 * arm);
}

export function paintLine(line: Line, canvas: Canvas, zoom: number, focus: Focus) {
  const { source, target } = line;
  const style = styleOf(line.kind);
  const angle = Math.atan2(target.y - source.y, target.x - source.x);
  const gap = style.arrow ? drawnRadius(target, zoom) + 3 / zoom : 0;
  const tip = { x: target.x - Math.cos(angle) * gap, y: target.y - Math.sin(angle) * gap };
  const isNear = focus.near.has(source.id) && focus.near.has(target.id);
  canvas.save();
  canvas.globalAlpha = isNear ? 1 : focus.hovered ? 0.2 : isTyped(line) ? 0.7 : 1;
  canvas.strokeStyle = canvas.fillStyle = paintOf(style.colour);
  canvas.lineWidth = style.width / zoom;
  canvas.setLineDash((style.dash ?? []).map((length) => length / zoom));
  canvas.beginPath();
  canvas.moveTo(source.x, source.y);
  canvas.lineTo(tip.x, tip.y);
  canvas.stroke();
  if (style.arrow) {
    canvas.beginPath();
    canvas.moveTo(tip.x, tip.y);
    for (const side of [-0.42, 0.42]) {
      canvas.lineTo(tip.x - (Math.cos(angle + side) * 8) / zoom, tip.y - (Math.sin(angle + side) * 8) / zoom);
    }
    canvas.fill();
  }
  canvas.restore();
}

function wrapped(text: string, lines: number): string[] {
  const letters = [...text.replaceAll("`", "")];
  if (lines === 1 || letters.length <= LABEL.letters) return [clipped(letters.join(""), LABEL.letters + 1)];
  const space = letters.lastIndexOf(" ", LABEL.letters);
  const cut = space > LABEL.letters / 3 ? space : LABEL.letters;
  return [letters.slice(0, cut).join(""), ...wrapped(letters.slice(cut).join("").trimStart(), lines - 1)];
}

const overlap = (a: Box, b: Box) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

/** As many labels as fit without touching a point or each other, the most wanted first. */
export function paintLabels(points: Point[], canvas: Canvas, zoom: number, focus: Focus) {
  const { e: shiftX, f: shiftY, a: scale } = canvas.getTransform();
  const view: Box = [-shiftX, -shiftY, canvas.canvas.width - shiftX, canvas.canvas.height - shiftY];
  const [left, top, right, bottom] = view.map((edge) => edge / scale) as Box;
  const fits = (box: Box) => box[0] > left && box[1] > top && box[2] < right && box[3] < bottom;
  const boxOf = (point: Point, reach: number): Box => [
    point.x - reach,
    point.y - reach,
    point.x + reach,
    point.y + reach,
  ];
  const visible = points.filter((point) => fits(boxOf(point, 0)));
  const taken = visible.map((point) => boxOf(point, drawnRadius(point, zoom) + 1 / zoom));
  const isChosen = (point: Point) => point.id === focus.hovered || point.id === focus.selected;
  const want = (point: Point) =>
    (isChosen(point) ? 100 : focus.near.has(point.id) ? 50 : 0) +
    (point.arrived ? 10 : 0) +
    (point.card && !isRetired(point.card) ? point.card.importance : -1);

  canvas.save();
  canvas.font = `${LABEL.size / zoom}px ${getComputedStyle(document.body).fontFamily}`;
  canvas.textBaseline = "top";
  canvas.lineJoin = "round";
  canvas.lineWidth = 4 / zoom;
  canvas.strokeStyle = paintOf("var(--ground)");
  const labelled = visible.filter((point) => point.card).sort((a, b) => want(b) - want(a));
  for (const point of labelled.slice(0, LABEL.most)) {
    const lines = wrapped(point.card?.title ?? "", isChosen(point) ? 4 : 2);
    const width = Math.max(...lines.map((line) => canvas.measureText(line).width));
    const height = (lines.length * LABEL.line) / zoom;
    const gap = drawnRadius(point, zoom) + (isChosen(point) ? 9 : 6) / zoom;
    const places: [CanvasTextAlign, number, number][] = [
      ["left", point.x + gap, point.y - height / 2],
      ["right", point.x - gap - width, point.y - height / 2],
      ["center", point.x - width / 2, point.y + gap],
      ["center", point.x - width / 2, point.y - gap - height],
    ];
    // Away from the middle first, which is mostly away from its own lines.
    const outward = ([, x, y]: (typeof places)[0]) =>
      ((x + width / 2 - point.x) * point.x) / width + ((y + height / 2 - point.y) * point.y) / height;
    const boxes = places
      .sort((a, b) => outward(b) - outward(a))
      .map(([align, x, y]) => ({ align, box: [x, y, x + width, y + height] as Box }))
      .filter(({ box }) => fits(box));
    const free = boxes.find(({ box }) => !taken.some((other) => overlap(box, other))) ?? (isChosen(point) && boxes[0]);
    if (!free) continue;
    const [x, y] = free.box;
    const margin = 5 / zoom;
    taken.push([x - margin, y - margin, x + width + margin, y + height + margin]);
    const isDim = (point.card && isRetired(point.card)) || (focus.hovered && !focus.near.has(point.id));
    canvas.fillStyle = paintOf(isChosen(point) ? "var(--ink)" : isDim ? "var(--faint)" : "var(--soft)");
    canvas.textAlign = free.align;
    const anchor = x + (free.align === "left" ? 0 : free.align === "right" ? width : width / 2);
    lines.forEach((line, index) => {
      canvas.strokeText(line, anchor, y + (index * LABEL.line + 1) / zoom);
      canvas.fillText(line, anchor, y + (index * LABEL.line + 1) / zoom);
    });
  }
  canvas.restore();
}
