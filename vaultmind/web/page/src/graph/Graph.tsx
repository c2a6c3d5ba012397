import { useEffect, useEffectEvent, useLayoutEffect, useMemo, useRef, useState } from "react";
import ForceGraph, { type ForceGraphMethods } from "react-force-graph-2d";
import { plural } from "../format";
import { useKeys } from "../keys";
import { Button } from "../parts/bits";
import { select } from "../route";
import { useTheme } from "../theme";
import type { Listing } from "../types";
import { type Drawing, drawingOf, gravity, isTurn, type Line, NEXT, type Point, QUOTES, STEP } from "./layout";
import { ARRIVAL_MS, drawnRadius, type Focus, isTyped, paintLabels, paintLine, paintPoint, styleOf } from "./paint";

const GLIDE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 300;
const LINE_NAMES: Record<string, string> = { [NEXT]: "next turn", derived_from: "derived from" };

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
function useDrawing({ nodes, neighbours, expandable }: Listing): Drawing {
  const last = useRef({ shape: "", drawing: { nodes: [], links: [] } as Drawing });
  return useMemo(() => {
    const drawing = drawingOf([...nodes, ...neighbours], expandable, last.current.drawing);
    const lines = drawing.links.map((line) => [line.source.id, line.kind, line.target.id]);
    const shape = JSON.stringify([drawing.nodes.map((point) => point.id), lines]);
    if (shape !== last.current.shape) last.current = { shape, drawing };
    return last.current.drawing;
  }, [nodes, neighbours, expandable]);
}

export function Graph(props: { listing: Listing; selected: string; onExpand(id: string): void }) {
  const { listing, selected, onExpand } = props;
  const [box, size] = useSize();
  const graph = useRef<ForceGraphMethods<Point, Line>>(undefined);
  const isSteered = useRef(false); // once the person pans or zooms, the view is theirs
  const [hovered, setHovered] = useState("");
  const [isTuned, setTuned] = useState(false);
  const [, repaint] = useState(0);
  const drawing = useDrawing(listing);
  useTheme();

  const focus: Focus = useMemo(() => {
    const centre = hovered || selected;
    const lines = drawing.links.filter((line) => line.source.id === centre || line.target.id === centre);
    return { selected, hovered, near: new Set([centre, ...lines.flatMap((line) => [line.source.id, line.target.id])]) };
  }, [drawing, hovered, selected]);

  const fit = (milliseconds = GLIDE_MS) => {
    isSteered.current = false;
    const bounds = drawing.nodes.length ? graph.current?.getGraphBbox() : undefined;
    if (!bounds || !size.width) return;
    const { x, y } = bounds;
    const margin = drawing.nodes.length < 60 ? Math.min(260, size.width * 0.4) : 90;
    const zoom = Math.min(1.9, (size.width - margin) / (x[1] - x[0]), (size.height - 190) / (y[1] - y[0]));
    graph.current?.centerAt((x[0] + x[1]) / 2, (y[0] + y[1]) / 2, milliseconds).zoom(zoom, milliseconds);
  };
  const fitUnlessSteered = () => isSteered.current || fit(0);
  const resized = useEffectEvent(fitUnlessSteered);
  const reveal = useEffectEvent((id: string) => {
    const point = drawing.nodes.find((each) => each.id === id);
    const at = point && graph.current?.graph2ScreenCoords(point.x, point.y);
    if (!at || !isSteered.current || (at.x > 40 && at.y > 40 && at.x < size.width - 40 && at.y < size.height - 40))
      return;
    graph.current?.centerAt(point.x, point.y, GLIDE_MS);
  });

  // The forces are set before any data is given, since the layout is worked out as soon as it is.
  useEffect(() => {
    const forces = graph.current;
    forces?.d3Force("center", null).d3Force("gravity", gravity());
    forces?.d3Force("charge")?.strength((point: Point) => (isTurn(point) ? -130 : -240));
    forces
      ?.d3Force("link")
      ?.distance((line: Line) => (line.kind === QUOTES ? 0.6 : isTyped(line) ? 1.6 : 0.8) * STEP)
      .strength((line: Line) => (isTyped(line) ? 0.03 : 0.8));
    setTuned(true);
  }, []);
  useEffect(() => void (size.width && resized()), [size]);
  useEffect(() => reveal(selected), [selected]);
  useEffect(() => {
    if (!drawing.nodes.some((point) => point.arrived)) return;
    const timer = setTimeout(() => repaint(Date.now()), ARRIVAL_MS + 50);
    return () => clearTimeout(timer);
  }, [drawing]);
  useKeys({ f: () => fit(), x: Boolean(selected) && (() => onExpand(selected)) });

  const steer = () => {
    isSteered.current = true;
  };
  const zoomBy = (factor: number) => () => {
    steer();
    graph.current?.zoom(graph.current.zoom() * factor, GLIDE_MS);
  };
  const claims = drawing.nodes.filter((point) => !isTurn(point));
  const isUpdate = drawing.nodes.some((point) => point.arrived);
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
          graphData={isTuned ? drawing : undefined}
          warmupTicks={isUpdate && GLIDE_MS ? 0 : drawing.nodes.length > 500 ? 30 : 90}
          cooldownTicks={isUpdate && GLIDE_MS ? 60 : 1}
          d3AlphaDecay={0.04}
          d3VelocityDecay={isUpdate ? 0.6 : 0.4}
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
          linkCanvasObject={(line, canvas, zoom) => paintLine(line, canvas, zoom, focus)}
          linkPointerAreaPaint={() => {}}
          onRenderFramePost={(canvas, zoom) => paintLabels(drawing.nodes, canvas, zoom, focus)}
          onEngineTick={fitUnlessSteered}
          onNodeHover={(point) => setHovered(point?.id ?? "")}
          onNodeClick={(point) => select(point.id)}
          onBackgroundClick={() => select("")}
          showPointerCursor={Boolean}
        />
      </div>
      <div className="graph-tools">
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
        <Button onClick={() => fit()} shortcut="f">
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
