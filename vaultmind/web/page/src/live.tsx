// Keeping the page in step with the vault: the server says that something changed, and each view reads afresh.
import { createContext, type ReactNode, useCallback, useContext, useEffect, useMemo, useRef, useState } from "react";
import { call, EVENTS, type Refusal } from "./api";

export interface Notice {
  text: string;
  failed: boolean;
}

interface Live {
  tick: number;
  connected: boolean;
  notice: Notice | null;
  refresh(): void;
  notify(notice: Notice | null): void;
}

const LiveContext = createContext<Live>({ tick: 0, connected: true, notice: null, refresh() {}, notify() {} });

export const useLive = () => useContext(LiveContext);

export function LiveProvider({ children }: { children: ReactNode }) {
  const [tick, setTick] = useState(0);
  const [connected, setConnected] = useState(true);
  const [notice, notify] = useState<Notice | null>(null);
  const refresh = useCallback(() => setTick((count) => count + 1), []);

  useEffect(() => {
    let events: EventSource | undefined;
    // A browser allows six connections to a server, so a hidden tab gives its own back.
    const follow = () => {
      events?.close();
      if (document.hidden) return;
      events = new EventSource(EVENTS);
      events.addEventListener("change", () => {
        setConnected(true);
        refresh();
      });
      events.addEventListener("error", () => setConnected(false));
    };
    follow();
    document.addEventListener("visibilitychange", follow);
    return () => {
      document.removeEventListener("visibilitychange", follow);
      events?.close();
    };
  }, [refresh]);

  const live = useMemo(() => ({ tick, connected, notice, refresh, notify }), [tick, connected, notice, refresh]);
  return <LiveContext value={live}>{children}</LiveContext>;
}

interface Resource<Data> {
  data?: Data;
  error?: Refusal;
  /** False while `data` is still the answer to an earlier path. */
  current: boolean;
}

/** What the server has at `path`, read again after each change, or only when `round` changes if that is given. */
export function useResource<Data>(path: string | null, round?: number): Resource<Data> {
  const { tick } = useLive();
  const [answer, setAnswer] = useState<{ path: string; data?: Data; error?: Refusal }>();
  const queue = useRef(Promise.resolve());
  const reading = round ?? tick;

  useEffect(() => {
    if (!path || !reading) return;
    let isWanted = true;
    // One request at a time: of those asked for meanwhile, only the last is sent.
    queue.current = queue.current.then(async () => {
      if (!isWanted) return;
      try {
        setAnswer({ path, data: await call<Data>("GET", path) });
      } catch (caught) {
        const error = caught as Refusal;
        setAnswer((last) => ({
          path,
          error,
          data: last?.path === path && error.status !== 404 ? last.data : undefined,
        }));
      }
    });
    return () => {
      isWanted = false;
    };
  }, [path, reading]);

  return { data: answer?.data, error: answer?.error, current: answer?.path === path };
}

/** Runs a change, says how it went, and answers whether it was made. */
export function useAction() {
  const { refresh, notify } = useLive();
  const [busy, setBusy] = useState(false);
  const run = async (change: () => Promise<unknown>, done?: string): Promise<boolean> => {
    setBusy(true);
    try {
      await change();
      notify(done ? { text: done, failed: false } : null);
      return true;
    } catch (error) {
      notify({ text: (error as Error).message, failed: true });
      return false;
    } finally {
      setBusy(false);
      refresh();
    }
  };
  return { run, busy };
}

export function useSettled<Value>(value: Value, milliseconds: number): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}
