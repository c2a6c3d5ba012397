import { useEffect, useEffectEvent, useLayoutEffect, useMemo, useRef, useState } from "react";
import ForceGraph, { type ForceGraphMethods } from "react-force-graph-2d";
import { plural } from "../format";
import { useKeys } from "../keys";
import { Button, Segments } from "../parts/bits";
import { select } from "../route";
import { useTheme } from "../theme";
import type { Listing } from "../types";
import { framing, setForces } from "./camera";
import { paintLabels } from "./labels";
import { type Drawing, drawingOf, isTurn, type Line, NEXT, NO_DRAWING, type Point } from "./layout";
import { ARRIVAL_MS, drawnRadius, type Focus, paintLine, paintPoint, styleOf } from "./paint";

const GLIDE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 300;
const LINE_NAMES: Record<string, string> = { [NEXT]: "session", derived_from: "derived from" };

function useSize() {
  const box = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = box.current as HTMLDivElement;
    const observer = new ResizeObserver(() => setSize({ width: element.clientWidth, height: element.clientHeight }));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [box, size] as const;
}

/** The drawing stays the same object until its points or lines differ, so that an edit does not stir the layout. */
function useDrawing({ nodes, neighbours, expandable }: Listing, byLinks: boolean): Drawing {
  const last = useRef({ shape: "", drawing: NO_DRAWING });
  return useMemo(() => {
    const drawing = drawingOf([...nodes, ...neighbours], expandable, last.current.drawing, byLinks);
    const lines = drawing.links.map((line) => [line.source.id, line.kind, line.target.id]);
    const shape = JSON.stringify([byLinks, drawing.nodes.map((point) => point.id), lines]);
    if (shape !== last.current.shape) last.current = { shape, drawing };
    return last.current.drawing;
  }, [nodes, neighbours, expandable, byLinks]);
}

export function Graph(props: { listing: Listing; selected: string; onExpand(id: string): void }) {
  const { listing, selected, onExpand } = props;
  const [box, size] = useSize();
  const graph = useRef<ForceGraphMethods<Point, Line>>(undefined);
  const isSteered = useRef(false); // once the person pans or zooms, the view is theirs
  const [hovered, setHovered] = useState("");
  const [, repaint] = useState(0);
  const [arrangement, setArrangement] = useState<"by time" | "by links">("by time");
  const byLinks = arrangement === "by links";
  const drawing = useDrawing(listing, byLinks);
  useTheme();

  const focus: Focus = useMemo(() => {
    const centre = hovered || selected;
    const lines = drawing.links.filter((line) => line.source.id === centre || line.target.id === centre);
    return { selected, hovered, near: new Set([centre, ...lines.flatMap((line) => [line.source.id, line.target.id])]) };
  }, [drawing, hovered, selected]);

  const frame = (milliseconds: number, keep?: string) => {
    if (!drawing.nodes.length || !size.width) return;
    const { x, y, zoom } = framing(drawing, size, keep);
    graph.current?.centerAt(x, y, milliseconds).zoom(zoom, milliseconds);
  };
  const fit = () => {
    isSteered.current = false;
    frame(GLIDE_MS);
  };
  const follow = useEffectEvent((milliseconds: number) => isSteered.current || frame(milliseconds, selected));
  const reveal = useEffectEvent((id: string) => {
    const point = drawing.nodes.find((each) => each.id === id);
    const at = point && graph.current?.graph2ScreenCoords(point.x, point.y);
    if (!at || (at.x > 20 && at.y > 40 && at.x < size.width - 140 && at.y < size.height - 40)) return;
    if (isSteered.current) graph.current?.centerAt(point.x, point.y, GLIDE_MS);
    else frame(GLIDE_MS, id);
  });

  useLayoutEffect(() => graph.current && setForces(graph.current, byLinks), [byLinks]);
  useEffect(() => void (size.width && follow(0)), [size]);
  useEffect(() => {
    isSteered.current &&= drawing.isUpdate;
    follow(drawing.isUpdate ? GLIDE_MS : 0);
  }, [drawing]);
  useEffect(() => reveal(selected), [selected]);
  useEffect(() => {
    if (!drawing.nodes.some((point) => point.arrived)) return;
    const timer = setTimeout(() => repaint(Date.now()), ARRIVAL_MS + 50);
    return () => clearTimeout(timer);
  }, [drawing]);
  useKeys({
    f: fit,
    g: () => setArrangement(byLinks ? "by time" : "by links"),
    x: Boolean(selected) && (() => onExpand(selected)),
  });

  const steer = () => {
    isSteered.current = true;
  };
  const zoomBy = (factor: number) => () => {
    steer();
    graph.current?.zoom(graph.current.zoom() * factor, GLIDE_MS);
  };
  const claims = drawing.nodes.filter((point) => !isTurn(point));
  return (
    <section className="graph" ref={box}>
      <div
        role="img"
        aria-label={`A graph of ${plural(claims.length, "node")}. The list beside it holds the same.`}
        onWheelCapture={steer}
        onPointerMoveCapture={(event) => event.buttons && steer()}
        onDoubleClick={() => hovered && onExpand(hovered)}
      >
        <ForceGraph<Point, Line>
          ref={graph}
          width={size.width || 1}
          height={size.height || 1}
          graphData={drawing}
          warmupTicks={(byLinks && !drawing.isUpdate) || !GLIDE_MS ? 120 : 0}
          cooldownTicks={drawing.isUpdate ? 30 : 2}
          d3AlphaDecay={0.035}
          d3VelocityDecay={0.5}
          onEngineTick={() => byLinks && !isSteered.current && frame(0)}
          minZoom={0.05}
          maxZoom={6}
          nodeLabel={() => ""}
          nodeCanvasObject={(point, canvas, zoom) => paintPoint(point, canvas, zoom, focus)}
          nodePointerAreaPaint={(point, colour, canvas, zoom) => {
            canvas.fillStyle = colour;
            canvas.beginPath();
            canvas.arc(point.x, point.y, drawnRadius(point, zoom) + 5 / zoom, 0, 2 * Math.PI);
            canvas.fill();
          }}
          linkCanvasObject={(line, canvas, zoom) => paintLine(line, canvas, zoom, focus, drawing.inColumns && !byLinks)}
          linkPointerAreaPaint={() => {}}
          onRenderFramePost={(canvas, zoom) => paintLabels(drawing, canvas, zoom, focus)}
          onNodeHover={(point) => setHovered(point?.id ?? "")}
          onNodeClick={(point) => select(point.id)}
          onBackgroundClick={() => select("")}
          onNodeDrag={(point) => Object.assign(point, { home: { x: point.x, y: point.y } })}
          showPointerCursor={Boolean}
        />
      </div>
      <div className="graph-tools">
        <Segments
          label="Arrange"
          options={["by time", "by links"] as const}
          value={arrangement}
          onChange={setArrangement}
        />
        {listing.expandable.includes(selected) && (
          <Button onClick={() => onExpand(selected)} shortcut="x">
            Expand
          </Button>
        )}
        <Button onClick={zoomBy(1 / 1.5)} aria-label="Zoom out">
          −
        </Button>
        <Button onClick={zoomBy(1.5)} aria-label="Zoom in">
          +
        </Button>
        <Button onClick={fit} shortcut="f">
          Fit
        </Button>
      </div>
      <ul className="legend" aria-label="Kinds of link">
        {[...new Set(drawing.links.map((line) => line.kind))].sort().map((kind) => {
          const { colour, width, dash } = styleOf(kind);
          return (
            <li key={kind}>
              <svg width="20" height="6" aria-hidden>
                <path d="M0 3h20" style={{ stroke: colour }} strokeWidth={width} strokeDasharray={dash?.join(" ")} />
              </svg>
              {LINE_NAMES[kind] ?? kind}
            </li>
          );
        })}
      </ul>
    </section>
  );
}
