// Joins a room to the page.

import type { Aim, Frame, Order, Recording, Sample, Stage } from "./room/protocol.ts";
import { type Answer, Room } from "./room/room.ts";
import { Eye } from "./scene/eye.ts";
import { type ControlListener, link, mode, save, setSlider, slider } from "./ui/controls.ts";
import { bytes, count, find, write } from "./ui/dom.ts";
import { addNews, clearNews, showPeers, tell, tellError } from "./ui/notes.ts";
import { Pane } from "./ui/pane.ts";
import { SAMPLES_SHOWN } from "./ui/plot.ts";

/** As for the `rubblestep` command. */
const VOX_MEBIBYTES = 128;
/** Less in a small level, which one such blast would take whole. */
const USUAL_RADIUS = 22;

interface Level {
  name: string;
  vox?: ArrayBuffer;
}

const TOWN: Level = { name: "The town" };

export class Playground implements ControlListener {
  private readonly eye = new Eye();
  private readonly panes = [0, 1].map(
    (pane) =>
      new Pane(this.eye, {
        blast: (ray) => {
          document.body.classList.add("begun");
          this.order({ do: "blast", aim: { pane, ray }, radius: slider("radius") });
        },
        watch: (peer) => this.order({ do: "watch", pane, peer }),
      }),
  );
  private level: Level | null = null;
  private room: Room | null = null;
  /** It takes the room's place only if it opens, so that a bad file loses nothing. */
  private opening: Room | null = null;
  private isDrawing = false;
  private seconds = 0;
  private samples = new Map<number, Sample[]>();

  order(order: Order): void {
    const { room } = this;
    room?.ask(order).catch((error: unknown) => {
      if (room === this.room) tellError(error);
    });
  }

  restart(): void {
    void this.open(this.level ?? TOWN);
  }

  load(file: File | null): void {
    if (!file) {
      void this.open(TOWN);
    } else if (file.size > VOX_MEBIBYTES << 20) {
      tell(`Cannot open ${file.name}: it is over the limit of ${VOX_MEBIBYTES} MiB`, "error");
    } else {
      file.arrayBuffer().then(
        (vox) => this.open({ name: file.name, vox }),
        (error: unknown) => tellError(error, `Cannot read ${file.name}: `),
      );
    }
  }

  download(): void {
    if (!this.room) return;
    tell("Simulating the room again for its recording…", "wait");
    this.room.ask<Recording>({ do: "record" }).then(({ value, blob }) => {
      save("playground.rec", blob.slice(...value.file));
      const size = `${count(value.ticks)} ticks in ${bytes(blob.byteLength)}`;
      tell(`Saved ${size}. Check it with: rubblestep replay --verify playground.rec`);
    }, tellError);
  }

  /** Call it for each of the screen's frames. The camera moves on even while the room is busy. */
  animate(): void {
    this.eye.update();
    if (this.room && !this.isDrawing) void this.draw(this.room);
    for (const { viewport } of this.panes) viewport.render();
  }

  private async open(level: Level): Promise<void> {
    this.opening?.close();
    const room = (this.opening = new Room());
    tell(`Opening ${level === TOWN ? "the town" : level.name}…`, "wait");
    document.body.ariaBusy = "true";
    try {
      const stage = await room.open(mode(), level.vox);
      await room.ask(link());
      this.enter(room, level, stage);
    } catch (error) {
      room.close();
      if (room !== this.opening) return;
      tellError(error, `Cannot open ${level.name}: `);
    }
    this.opening = null;
    document.body.ariaBusy = "false";
  }

  private enter(room: Room, level: Level, { size, voxels }: Stage): void {
    this.room?.close();
    if (level !== this.level) {
      this.eye.frame(size);
      setSlider("radius", Math.min(Math.hypot(...size) / 10, USUAL_RADIUS));
    }
    [this.room, this.level, this.seconds] = [room, level, 0];
    this.samples.clear();
    for (const pane of this.panes) pane.viewport.reset(size);
    write("#level", level.name);
    write("#voxels", `${count(voxels)} voxels`);
    find("#town", HTMLElement).hidden = level === TOWN;
    document.body.dataset.mode = mode();
    clearNews();
    tell("");
  }

  private async draw(room: Room): Promise<void> {
    const aims = this.panes.map((it, pane) => ({ pane, ray: it.ray() }));
    const aim = aims.find((it): it is Aim => it.ray !== null) ?? null;
    this.isDrawing = true;
    try {
      const frame = await room.ask<Frame>({ do: "draw", eye: this.eye.ray(), aim });
      if (room === this.room) this.show(frame, aim);
    } catch (error) {
      if (room !== this.room) return;
      room.close();
      this.room = null;
      tellError(error, "The room has stopped: ");
    } finally {
      this.isDrawing = false;
    }
  }

  private show({ value: frame, blob }: Answer<Frame>, aim: Aim | null): void {
    const passed = frame.seconds - this.seconds;
    this.seconds = frame.seconds;
    for (const { number, samples } of frame.peers.filter((it) => it.samples.length > 0)) {
      const kept = this.samples.get(number) ?? [];
      this.samples.set(number, [...kept, ...samples].slice(-SAMPLES_SHOWN));
    }
    frame.panes.forEach((drawing, index) => {
      const pane = this.panes[index];
      pane?.viewport.update(drawing, blob, passed);
      pane?.viewport.aim(aim?.pane === index ? frame.target : null, slider("radius"));
      pane?.show(drawing.peer, frame.peers, this.samples.get(drawing.peer ?? 0));
    });
    for (const news of frame.news) {
      addNews(news);
      const pane = this.panes.find(({ peer }) => peer === news.peer);
      if (news.kind === "corrupted") pane?.viewport.mark(news.at);
    }
    showPeers(frame.peers);
  }
}
