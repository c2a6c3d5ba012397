import { useSyncExternalStore } from "react";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;
const changes = new EventTarget();

const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

function apply() {
  root.dataset.theme = localStorage.getItem("theme") ?? systemTheme();
  changes.dispatchEvent(new Event("change"));
}

apply();
addEventListener("storage", apply); // switched in another tab
systemIsDark.addEventListener("change", apply);

function subscribe(changed: () => void) {
  changes.addEventListener("change", changed);
  return () => changes.removeEventListener("change", changed);
}

export const useTheme = () => useSyncExternalStore(subscribe, () => root.dataset.theme);

export function toggleTheme() {
  const theme = root.dataset.theme === "dark" ? "light" : "dark";
  // Switching back to the system's theme follows the system again.
  if (theme === systemTheme()) localStorage.removeItem("theme");
  else localStorage.setItem("theme", theme);
  apply();
}

// Chroma and hue. The types that a brief rests on are the strongest and the farthest apart.
const TINTS: Record<string, [number, number]> = {
  goal: [0.18, 305],
  decision: [0.16, 258],
  constraint: [0.17, 22],
  gotcha: [0.14, 68],
  task: [0.14, 150],
  question: [0.12, 225],
  correction: [0.17, 350],
  preference: [0.09, 325],
  fact: [0.08, 190],
  pattern: [0.07, 135],
  tool: [0.11, 112],
  skill: [0.08, 45],
  episodic: [0.07, 285],
  intent: [0.2, 285],
  note: [0.05, 90],
  message: [0.05, 160],
};

export function colourOf(type: string): string {
  const [chroma, hue] = TINTS[type] ?? [0.01, 260];
  return `oklch(var(--tint) ${chroma} ${hue})`;
}

const resolved = new Map<string, string>();

/** A CSS colour in the present theme, as a canvas can take it. */
export function paintOf(colour: string): string {
  const key = `${root.dataset.theme} ${colour}`;
  let paint = resolved.get(key);
  if (!paint) {
    const probe = document.body.appendChild(document.createElement("i"));
    probe.style.color = colour;
    paint = getComputedStyle(probe).color;
    probe.remove();
    resolved.set(key, paint);
  }
  return paint;
}
