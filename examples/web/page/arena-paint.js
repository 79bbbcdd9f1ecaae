// Draws one frame of the arena. Lengths are in metres.

import { blankCanvas } from "./shell.js";

/**
 * @typedef {[number, number]} Point
 * @typedef {[number, number, number, number]} Rectangle
 * @typedef {{ floor: Rectangle, obstacles: Rectangle[], fighterRadius: number,
 *   blastRadius: number }} Layout
 * @typedef {{ index: number, at: Point, aim: number, health: number, isDown: boolean,
 *   isOwn: boolean, name: string, score: number }} Fighter
 * @typedef {{ kind: "tracer" | "hit" | "blast", from: Point, at: Point, progress: number }} Flash
 * @typedef {{ status: import("./shell.js").Status, fighters: Fighter[], rockets: Point[],
 *   flashes: Flash[], ghost: Point | null, rocketCharge: number, dashCharge: number,
 *   log: string[], isKillCam: boolean }} Frame
 */

const [TEXT, OWN, WARM, WALL, GROUND] = ["#e6e9ef", "#4fd6be", "#ffb454", "#39415a", "#1a1f2e"];
const OTHERS = ["#ff757f", "#82aaff", "#c099ff", "#ffc777", "#c3e88d", "#fca7ea"];

/**
 * Where the floor lies on a canvas of this size, in pixels.
 * @param {Layout} layout
 * @param {number} width
 * @param {number} height
 */
export function fit({ floor: [, , long, deep] }, width, height) {
  const scale = Math.max(1, Math.min(width / (long + 1), height / (deep + 1)));
  return { scale, left: (width - long * scale) / 2, top: (height - deep * scale) / 2 };
}

class Brush {
  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} scale
   */
  constructor(context, scale) {
    this.context = context;
    this.scale = scale;
  }

  /** @type {(rectangle: Rectangle, colour: string) => void} */
  block = (rectangle, colour) => {
    this.context.fillStyle = colour;
    this.context.fillRect(...rectangle);
  };

  /** @type {(at: Point, radius: number, colour: string, how?: "fill" | "stroke") => void} */
  circle = (at, radius, colour, how = "fill") => {
    Object.assign(this.context, { fillStyle: colour, strokeStyle: colour, lineWidth: 0.07 });
    this.context.beginPath();
    this.context.arc(...at, radius, 0, 2 * Math.PI);
    this.context[how]();
  };

  /** @type {(from: Point, to: Point, width: number, colour: string) => void} */
  line = (from, to, width, colour) => {
    Object.assign(this.context, { strokeStyle: colour, lineWidth: width });
    this.context.beginPath();
    this.context.moveTo(...from);
    this.context.lineTo(...to);
    this.context.stroke();
  };

  /** @type {(at: Point, text: string) => void} */
  label = ([x, y], text) => {
    this.context.save();
    this.context.scale(1 / this.scale, 1 / this.scale);
    this.context.fillStyle = TEXT;
    this.context.fillText(text, x * this.scale, y * this.scale);
    this.context.restore();
  };
}

/**
 * @param {Brush} brush
 * @param {Fighter} fighter
 * @param {number} radius
 */
function paintFighter(brush, { at, aim, health, isOwn, index, name }, radius) {
  const [x, y] = at;
  const colour = isOwn ? OWN : (OTHERS[index % OTHERS.length] ?? TEXT);
  brush.line(at, [x + Math.cos(aim), y + Math.sin(aim)], 0.2, TEXT);
  brush.circle(at, radius, health > 0 ? colour : WALL);
  brush.block([x - 0.7, y - 1, 1.4, 0.15], WALL);
  brush.block([x - 0.7, y - 1, 1.4 * health, 0.15], colour);
  brush.label([x, y - 1.2], name);
}

/**
 * @param {Brush} brush
 * @param {Flash} flash
 * @param {number} blastRadius
 */
function paintFlash(brush, { kind, from, at, progress }, blastRadius) {
  brush.context.globalAlpha = 1 - progress;
  if (kind === "tracer") brush.line(from, at, 0.07, TEXT);
  if (kind === "hit") brush.circle(at, 0.6 + 0.7 * progress, WARM, "stroke");
  if (kind === "blast") brush.circle(at, blastRadius * Math.sqrt(progress), WARM);
  brush.context.globalAlpha = 1;
}

/**
 * @param {Layout} layout
 * @param {Frame} frame
 */
export function paint(layout, frame) {
  const { context, width, height } = blankCanvas();
  const { scale, left, top } = fit(layout, width, height);
  context.transform(scale, 0, 0, scale, left, top);
  const brush = new Brush(context, scale);
  brush.block(layout.floor, GROUND);
  for (const obstacle of layout.obstacles) brush.block(obstacle, WALL);
  const isDown = frame.fighters.some((fighter) => fighter.isOwn && fighter.isDown);
  if (frame.isKillCam) brush.label([layout.floor[2] / 2, 8], "Kill-cam");
  else if (isDown) brush.label([layout.floor[2] / 2, 8], "Beaten. Back in a moment.");
  else if (frame.ghost) brush.circle(frame.ghost, layout.fighterRadius, OWN, "stroke");
  for (const flash of frame.flashes) paintFlash(brush, flash, layout.blastRadius);
  for (const rocket of frame.rockets) brush.circle(rocket, 0.22, WARM);
  for (const fighter of frame.fighters) {
    if (!fighter.isDown) paintFighter(brush, fighter, layout.fighterRadius);
  }
}
