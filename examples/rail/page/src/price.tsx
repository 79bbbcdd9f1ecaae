/** What the track that is being laid would cost. */

import { useEffect, useRef, useState } from "preact/hooks";
import { type End, pause, type Quote, request } from "./api";
import type { Pixel } from "./camera";
import { count, dollars } from "./format";

const ASK_EVERY_MS = 60;

/** Stays beside the pointer, on the side where the map has room. */
export function Price(props: { from: End; to: End; at: Pixel; room: Pixel }) {
  const [quote, setQuote] = useState<Quote | null>(null);
  const newest = useRef(props);
  newest.current = props;
  useEffect(() => {
    let isWanted = true;
    const poll = async () => {
      while (isWanted) {
        const { from, to } = newest.current;
        setQuote(await request<Quote | null>("quote", { from, to }).catch(() => null));
        await pause(ASK_EVERY_MS);
      }
    };
    poll();
    return () => {
      isWanted = false;
    };
  }, []);
  if (!quote) return null;
  const [[x, y], [width, height]] = [props.at, props.room];
  const style = {
    ...(x < width / 2 ? { left: `${x + 14}px` } : { right: `${width - x + 14}px` }),
    ...(y < height / 2 ? { top: `${y + 10}px` } : { bottom: `${height - y + 10}px` }),
  };
  const { cents, length_m = 0, refusal } = quote;
  return (
    <output class="price" aria-label="Price" style={style}>
      {cents !== undefined && <b>{`${dollars(cents)} for ${count(length_m)} m`}</b>}
      {refusal && <div class="bad">Cannot be laid: {refusal}.</div>}
    </output>
  );
}
