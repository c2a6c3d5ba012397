import { createRoot } from "react-dom/client";
import { App } from "./App";
import { LiveProvider } from "./live";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/shell.css";
import "./styles/memory.css";
import "./styles/graph.css";
import "./styles/panel.css";
import "./styles/views.css";
import "./styles/handoff.css";

declare const trustedTypes: { createPolicy(name: string, rules: object): void } | undefined;

// No string may become markup. The graph library empties its element that way, which is all that this lets through.
if (typeof trustedTypes !== "undefined") {
  trustedTypes.createPolicy("default", { createHTML: (markup: string) => (markup === "" ? "" : null) });
}

createRoot(document.getElementById("root") as HTMLElement).render(
  <LiveProvider>
    <App />
  </LiveProvider>,
);
