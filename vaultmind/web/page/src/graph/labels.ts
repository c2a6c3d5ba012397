// The words beside each point. They keep their size on screen, and get shorter as the room between points does.
import { clipped } from "../format";
import { isRetired } from "../parts/NodeRow";
import { paintOf } from "../theme";
import { COLUMN, type Drawing, type Point, ROW } from "./layout";
import { drawnRadius, type Focus } from "./paint";

const FONT = "Inter, system-ui, sans-serif";
const SIZE = 11.5;
const LINE = 14;
const LEAST_WIDTH = 60;
const FULL_WIDTH = 260;

function wrapped(text: string, lines: number, fits: (line: string) => boolean): string[] {
  if (fits(text)) return [text];
  const letters = [...text];
  let [low, high] = [1, letters.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (fits(`${letters.slice(0, middle).join("")}…`)) low = middle;
    else high = middle;
  }
  if (lines === 1) return [clipped(text, low + 1)];
  const space = letters.lastIndexOf(" ", low + 1);
  const cut = space > low / 3 ? space : low;
  return [letters.slice(0, cut).join(""), ...wrapped(letters.slice(cut).join("").trimStart(), lines - 1, fits)];
}

const wrappings = new Map<string, string[]>();

function linesOf(text: string, width: number, lines: number, canvas: CanvasRenderingContext2D): string[] {
  const key = `${width} ${lines} ${text}`;
  if (wrappings.size > 5000) wrappings.clear();
  const words = text.slice(0, 240).replaceAll("`", "");
  const found = wrappings.get(key) ?? wrapped(words, lines, (line) => canvas.measureText(line).width <= width);
  wrappings.set(key, found);
  return found;
}

function roomIn({ byLinks, inColumns }: Drawing, zoom: number) {
  if (byLinks) return { usualWidth: 150, usualLines: 2 };
  if (inColumns)
    return { usualWidth: (COLUMN - 24) * zoom - 30, usualLines: Math.min(2, Math.floor((ROW * zoom - 2) / LINE)) };
  return { usualWidth: FULL_WIDTH, usualLines: Math.min(3, Math.floor((ROW * zoom * 0.6 - 2) / LINE)) };
}

type Box = [left: number, top: number, right: number, bottom: number];
const overlap = (a: Box, b: Box) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

export function paintLabels(drawing: Drawing, canvas: CanvasRenderingContext2D, zoom: number, focus: Focus) {
  const { a: scale, e: shiftX, f: shiftY } = canvas.getTransform();
  const density = scale / zoom;
  const [right, bottom] = [canvas.canvas.width / density, canvas.canvas.height / density];
  const { usualWidth, usualLines } = roomIn(drawing, zoom);
  const isLegible = usualWidth >= LEAST_WIDTH && usualLines > 0;
  const isRaised = (point: Point) => point.id === focus.hovered || (!isLegible && point.id === focus.selected);

  canvas.save();
  canvas.setTransform(density, 0, 0, density, 0, 0);
  canvas.font = `${SIZE}px ${FONT}`;
  canvas.textBaseline = "middle";
  canvas.lineJoin = "round";
  const onScreen = (point: Point) =>
    [(point.x * scale + shiftX) / density, (point.y * scale + shiftY) / density] as const;
  // Where points lie freely, labels take the room that is left, the most wanted first.
  const want = ({ id, card }: Point) =>
    id === focus.selected ? 20 : focus.near.has(id) ? 10 : (card?.importance ?? 0);
  const taken = drawing.nodes
    .filter((point) => point.card)
    .map(onScreen)
    .map(([x, y]): Box => [x - 6, y - 6, x + 6, y + 6]);
  const usual = isLegible ? drawing.nodes.filter((point) => !isRaised(point)).sort((a, b) => want(b) - want(a)) : [];
  for (const point of [...usual, ...drawing.nodes.filter(isRaised)]) {
    const { card } = point;
    const [centre, y] = onScreen(point);
    if (!card || centre < -FULL_WIDTH || centre > right || y < -LINE || y > bottom + LINE) continue;
    const side = isRaised(point) && right - centre < FULL_WIDTH ? -1 : drawing.byLinks ? 1 : point.side;
    const x = centre + side * (drawnRadius(point, zoom) * zoom + 9);
    const toEdge =
      drawing.inColumns && !isRaised(point) ? FULL_WIDTH : Math.max(LEAST_WIDTH, (side > 0 ? right - x : x) - 14);
    const width = Math.floor(Math.min(toEdge, FULL_WIDTH, isRaised(point) ? FULL_WIDTH : usualWidth) / 10) * 10;
    const lines = linesOf(card.text, width, isRaised(point) ? 6 : usualLines, canvas);
    const top = y - ((lines.length - 1) * LINE) / 2;
    if (drawing.byLinks && !isRaised(point)) {
      const box: Box = [x, top - LINE * 0.7, x + width, top + (lines.length - 0.3) * LINE];
      if (point.id !== focus.selected && taken.some((other) => overlap(box, other))) continue;
      taken.push(box);
    }
    canvas.textAlign = side > 0 ? "left" : "right";
    if (isRaised(point)) paintSheet(canvas, side > 0 ? x : x - width, top, width, lines.length);
    const isDim = isRetired(card) || (focus.hovered && !focus.near.has(point.id));
    const isChosen = point.id === focus.selected || point.id === focus.hovered;
    canvas.fillStyle = paintOf(isChosen ? "var(--ink)" : isDim ? "var(--faint)" : "var(--soft)");
    canvas.strokeStyle = paintOf("var(--ground)");
    canvas.lineWidth = 4;
    lines.forEach((line, index) => {
      if (!isRaised(point)) canvas.strokeText(line, x, top + index * LINE);
      canvas.fillText(line, x, top + index * LINE);
    });
  }
  canvas.restore();
}

function paintSheet(canvas: CanvasRenderingContext2D, left: number, firstLine: number, width: number, lines: number) {
  canvas.beginPath();
  canvas.roundRect(left - 5, firstLine - LINE / 2 - 6, width + 10, lines * LINE + 12, 6);
  canvas.fillStyle = paintOf("var(--paper)");
  canvas.strokeStyle = paintOf("var(--edge)");
  canvas.lineWidth = 1;
  canvas.fill();
  canvas.stroke();
}
