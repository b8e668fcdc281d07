// What the page says over the picture.

import { count, find, write } from "../ui/dom.ts";
import type { Frame } from "./protocol.ts";

const COLOURS = ["Orange", "Blue", "Green", "Pink"];

export function showFacts(frame: Frame): void {
  const { seat, seconds, isWon, check, repairs } = frame;
  const isDriving = frame.heading !== null;
  document.body.ariaBusy = String(seat === null);
  if (seat === null) return void write("#goal", "Joining the room");
  document.body.classList.toggle("won", isWon);
  document.body.classList.toggle("driving", isDriving);
  write("#goal", isWon ? "The tower is down!" : "Bring the tower below the red line");
  write(
    "#clock",
    `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")} ·`,
  );
  const name = (other: number): string => (other === seat ? "You" : (COLOURS[other] ?? ""));
  const scores = frame.scores.flatMap((score, other) =>
    score === null ? [] : [`${name(other)} ${count(score)}`],
  );
  write("#scores", scores.join(" · "));
  write("#role", frame.isOwner ? "owner" : "following");
  write("#check", `· tick ${check[0]} · hash ${check[1]}${repairs ? ` · ${repairs} repairs` : ""}`);
  write("#drive", isDriving ? "Get out" : "Drive").hidden = !isDriving && !frame.canBoard;
  write("#jump", isDriving ? "Brake" : "Jump");
}

/** `address` has the relay, the room and the key. */
export function offerInvitation(address: URLSearchParams): void {
  const [link, shared] = [find("#link", HTMLInputElement), new URLSearchParams(address)];
  shared.delete("host");
  link.value = new URL(`#${shared.toString()}`, location.href).href;
  link.hidden = !address.get("relay");
  const alone =
    "This page has no relay. Add #relay= and a relay's address to its own, and load it.";
  write("#how", link.hidden ? alone : "Whoever opens this link joins your game, at any time.");
  find("#invite", HTMLElement).addEventListener("click", () => {
    find("#invitation", HTMLDialogElement).showModal();
    link.select();
  });
}

export function showEnding(error: unknown): void {
  write("#why", `The game has stopped: ${error instanceof Error ? error.message : String(error)}.`);
  find("#ending", HTMLElement).hidden = false;
  document.exitPointerLock();
}
