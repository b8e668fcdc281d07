// The play page: it joins the room that its address names, or else makes one.

import { MathUtils } from "three";

import { Room } from "../room/room.ts";
import { find } from "../ui/dom.ts";
import { Controls } from "./controls.ts";
import { offerInvitation, showEnding, showFacts } from "./panel.ts";
import type { Action, Frame } from "./protocol.ts";
import { Town } from "./scene.ts";

/** The share of its lag that the camera makes up on the truck in a second. */
const CHASE_RATE = 5;

function roomAddress(): URLSearchParams {
  const address = new URLSearchParams(location.hash.slice(1));
  if (address.has("room")) return address;
  const secret = (): string => crypto.getRandomValues(new BigUint64Array(2)).join("");
  const beside =
    import.meta.env.MODE === "development"
      ? new URL("/relay", location.href.replace("http", "ws"))
      : "";
  const relay = address.get("relay") ?? beside.toString();
  return new URLSearchParams({ relay, room: secret(), key: secret(), host: "" });
}

async function play(): Promise<never> {
  const [room, address, canvas] = [new Room(), roomAddress(), find("#world", HTMLCanvasElement)];
  const town = new Town(canvas);
  await room.play(address);
  const send = (action: Action | null): void => {
    if (action instanceof Object) town.hand.swing();
    room.ask({ do: "control", input: controls.input, action }).catch(showEnding);
  };
  const controls = new Controls(canvas, send);
  offerInvitation(address);
  for (let before = performance.now(); ;) {
    send(null);
    const [{ value: frame, blob }, now] = await Promise.all([
      room.ask<Frame>({ do: "show" }),
      new Promise<number>(requestAnimationFrame),
    ]);
    const seconds = MathUtils.clamp((now - before) / 1000, 0, 0.25);
    before = now;
    controls.pass(seconds);
    if (frame.heading !== null) {
      const lag = MathUtils.euclideanModulo(frame.heading - controls.look.x + Math.PI, 2 * Math.PI);
      controls.look.x += (lag - Math.PI) * Math.min(1, CHASE_RATE * seconds);
    }
    town.draw(frame, blob, controls.look, controls.tool, seconds);
    showFacts(frame);
  }
}

addEventListener("hashchange", () => location.reload());
play().catch(showEnding);
