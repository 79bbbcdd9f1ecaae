/** Numbers and names as the page shows them. */

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const exact = new Intl.NumberFormat("en", { minimumFractionDigits: 2 });

export const count = (value: number): string => whole.format(value);

/** Rounded down, as the server's refusals are. */
export const dollars = (cents: number): string =>
  `${cents < 0 ? "−" : ""}$${count(Math.abs(Math.floor(cents / 100)))}`;

/** With the cents, so that a row of amounts adds up. */
export const amount = (dollars: number): string => exact.format(dollars).replace("-", "−");

/** The time of day, as HH:MM. */
export const clock = (seconds: number): string =>
  new Date(seconds * 1000).toISOString().slice(11, 16);

const plain = (text: string): string => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** Whether a name has every word of a search, whatever their case and accents. */
export const matches = (name: string, search: string): boolean =>
  plain(search)
    .split(/\s+/)
    .every((word) => plain(name).includes(word));
