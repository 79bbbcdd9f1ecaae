import { useEffect, useRef, useState } from "preact/hooks";
import { get, type Query } from "../api";

/**
 * The answer to the latest query, or why there is none. One request is out at a time, so that a
 * dragged slider does not queue up seeks. With no query it asks nothing.
 */
export function useLatest<T>(path: string, query: Query | undefined): [T?, string?] {
  const [state, setState] = useState<[T?, string?]>([]);
  const wanted = useRef({ key: "", isOut: false });
  const key = JSON.stringify(query ?? null);

  useEffect(() => {
    const ask = async () => {
      const asked = wanted.current.key;
      const parsed: Query | null = JSON.parse(asked);
      if (parsed === null) return setState([]);
      wanted.current.isOut = true;
      await get<T>(path, parsed).then(
        (answer) => setState([answer]),
        (error) => setState(([old]) => [old, error.message]),
      );
      wanted.current.isOut = false;
      if (wanted.current.key !== asked) await ask();
    };
    wanted.current.key = key;
    if (!wanted.current.isOut) void ask();
  }, [path, key]);

  return state;
}
