/** Numbers as the page shows them. */

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export const count = (value: number): string => whole.format(value);

export const dollars = (cents: number): string =>
  `${cents < 0 ? "−" : ""}$${count(Math.abs(cents) / 100)}`;

/** The time of day, as HH:MM. */
export const clock = (seconds: number): string =>
  new Date(seconds * 1000).toISOString().slice(11, 16);
