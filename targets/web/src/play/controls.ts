// Keys, mouse and touch, as the game's inputs and actions.

import { MathUtils, Vector2 } from "three";

import { find } from "../ui/dom.ts";
import type { Action, Input, Tool } from "./protocol.ts";

const RADIANS_A_PIXEL = { mouse: 0.0025, touch: 0.006 };
const RADIANS_A_KEY_SECOND = 1.6;
/** How far a thumb moves for full speed. */
const STICK_PIXELS = 50;

interface Drag {
  from: Vector2;
  at: Vector2;
  isStick: boolean;
}

export class Controls {
  /** To the left of +x, and up, in radians. */
  readonly look = new Vector2();
  tool: Tool = "Hammer";
  private readonly keys = new Set<string>();
  private readonly drags = new Map<number, Drag>();
  private readonly tools = [...document.querySelectorAll<HTMLButtonElement>("#tools button")];

  /** `send` is called whenever what is held changes, and with each action. */
  constructor(
    canvas: HTMLCanvasElement,
    private readonly send: (action: Action | null) => void,
  ) {
    this.listenToKeys();
    this.listenToPointers(canvas);
    this.listenToButtons();
  }

  get input(): Input {
    const stick = new Vector2(this.axis("KeyW", "KeyS"), this.axis("KeyA", "KeyD"));
    for (const { from, at, isStick } of this.drags.values()) {
      if (isStick) stick.set(from.y - at.y, from.x - at.x).divideScalar(STICK_PIXELS);
    }
    const { x, y } = stick.clampScalar(-1, 1).multiplyScalar(100).round();
    const fixed = (angle: number): number => (Math.round((angle / Math.PI) * 32768) << 16) >> 16;
    const look: Input["look"] = [fixed(this.look.x), fixed(this.look.y)];
    return { stick: [x + 0, y + 0], look, jump: this.keys.has("Space") };
  }

  /** Turns by the arrow keys. */
  pass(seconds: number): void {
    const [left, up] = [this.axis("ArrowLeft", "ArrowRight"), this.axis("ArrowUp", "ArrowDown")];
    this.turn(left, up, RADIANS_A_KEY_SECOND * seconds);
  }

  private axis(more: string, less: string): number {
    return Number(this.keys.has(more)) - Number(this.keys.has(less));
  }

  private turn(left: number, up: number, scale: number): void {
    this.look.set(this.look.x + left * scale, MathUtils.clamp(this.look.y + up * scale, -1.5, 1.5));
  }

  private hold(code: string, isDown: boolean): void {
    this.keys[isDown ? "add" : "delete"](code);
    this.send(null);
  }

  private use(): void {
    this.send({ Use: this.tool });
  }

  private listenToKeys(): void {
    addEventListener("keydown", ({ code, repeat, ctrlKey, metaKey }) => {
      if (repeat || ctrlKey || metaKey || document.querySelector("dialog[open]")) return;
      if (code === "KeyE") this.send("Drive");
      else if (code === "KeyF") this.use();
      else if (code.startsWith("Digit")) this.tools[Number(code.at(-1)) - 1]?.click();
      else this.hold(code, true);
    });
    addEventListener("keyup", ({ code }) => this.hold(code, false));
    // The room plays on while the tab is hidden, and would never hear that a key came up.
    const letGo = (): void => {
      this.keys.clear();
      this.drags.clear();
      this.send(null);
    };
    addEventListener("blur", letGo);
    document.addEventListener("visibilitychange", letGo);
  }

  private listenToPointers(canvas: HTMLCanvasElement): void {
    const ring = find("#stick", HTMLElement);
    canvas.addEventListener("pointerdown", ({ pointerId, pointerType, x, y }) => {
      if (document.pointerLockElement) {
        this.use();
        return;
      }
      // A browser may refuse the lock, and then the mouse looks about by dragging.
      if (pointerType === "mouse") return void canvas.requestPointerLock().catch(() => null);
      const isStick = x < innerWidth / 2;
      this.drags.set(pointerId, { from: new Vector2(x, y), at: new Vector2(x, y), isStick });
      if (!isStick) return;
      [ring.style.left, ring.style.top, ring.hidden] = [`${x}px`, `${y}px`, false];
    });
    canvas.addEventListener("pointermove", ({ pointerId, x, y, movementX, movementY, buttons }) => {
      const drag = this.drags.get(pointerId);
      if (drag) {
        if (!drag.isStick) this.turn(drag.at.x - x, drag.at.y - y, RADIANS_A_PIXEL.touch);
        drag.at.set(x, y);
        this.send(null);
      } else if (document.pointerLockElement ?? buttons) {
        this.turn(-movementX, -movementY, RADIANS_A_PIXEL.mouse);
      }
    });
    for (const name of ["pointerup", "pointercancel"] as const) {
      canvas.addEventListener(name, ({ pointerId }) => {
        if (this.drags.get(pointerId)?.isStick) ring.hidden = true;
        this.drags.delete(pointerId);
        this.send(null);
      });
    }
  }

  private listenToButtons(): void {
    // A second finger makes no click.
    const on = (selector: string, name: string, work: () => void): void =>
      find(selector, HTMLElement).addEventListener(name, work);
    on("#use", "pointerdown", () => this.use());
    on("#drive", "pointerdown", () => this.send("Drive"));
    on("#jump", "pointerdown", () => this.hold("Space", true));
    on("#jump", "pointerleave", () => this.hold("Space", false));
    on("#restart", "click", () => this.send("Restart"));
    for (const button of this.tools) {
      button.addEventListener("click", () => {
        this.tool = button.value as Tool;
        for (const other of this.tools) other.ariaPressed = String(other === button);
      });
    }
    // Space would press a button that a click had left with the focus.
    for (const button of document.querySelectorAll("nav button, footer button")) {
      button.addEventListener("mousedown", (event) => event.preventDefault());
    }
  }
}
