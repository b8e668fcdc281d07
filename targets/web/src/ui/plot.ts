// A small plot of the latest samples, the newest at the right.

export const SAMPLES_SHOWN = 100;

export interface Series {
  values: number[];
  /** The name of a CSS property that holds its colour. */
  colour: string;
}

/** The top is the greatest value, but at least `least`. */
export function plot(canvas: HTMLCanvasElement, series: Series[], least: number): void {
  const width = (canvas.width = canvas.clientWidth * devicePixelRatio);
  const height = (canvas.height = canvas.clientHeight * devicePixelRatio);
  const top = 1.1 * Math.max(least, ...series.flatMap(({ values }) => values));
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.lineWidth = 1.5 * devicePixelRatio;
  pen.lineJoin = "round";
  for (const { values, colour } of series) {
    const x = (index: number): number =>
      width * (1 - (values.length - 1 - index) / (SAMPLES_SHOWN - 1));
    pen.strokeStyle = pen.fillStyle = getComputedStyle(canvas).getPropertyValue(colour);
    pen.beginPath();
    values.forEach((value, at) => pen.lineTo(x(at), (height - pen.lineWidth) * (1 - value / top)));
    pen.globalAlpha = 1;
    pen.stroke();
    pen.lineTo(width, height);
    pen.lineTo(x(0), height);
    pen.globalAlpha = 0.16;
    pen.fill();
  }
}
