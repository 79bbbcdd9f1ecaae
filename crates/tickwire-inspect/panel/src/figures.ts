/** The numbers that have been clicked onto the comparison chart. */

import { createContext } from "preact";
import type { Reading } from "./reading";

export interface Figure {
  /** Names it on the chart, and tells it from any other. */
  label: string;
  /** Figures of one unit share an axis. A `share` is a fraction, and is charted in percent. */
  unit: string;
  /** Whether it only grows, so that its rate is worth seeing. */
  total: boolean;
  read: (reading: Reading) => number | null | undefined;
}

export interface Picker {
  picked: readonly Figure[];
  toggle: (figure: Figure) => void;
}

export const PickerContext = createContext<Picker>({ picked: [], toggle: () => {} });
