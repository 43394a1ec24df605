import assert from "node:assert/strict";
import { test } from "node:test";
import { Pacer } from "../demo/pacer.js";

/** Plays frames on a 60 Hz display, and gives the means of the last hundred. Costs are in milliseconds. */
function play({ drawing, step, rate, pacer = new Pacer() }) {
  let [elapsed, time, total] = [0, 0, 0];
  for (let frame = 0; frame < 200; frame++) {
    const steps = pacer.steps(elapsed, rate);
    pacer.record(steps, drawing + steps * step);
    elapsed = Math.max(drawing + steps * step, 1000 / 60);
    if (frame >= 100) [time, total] = [time + elapsed, total + steps];
  }
  return { frame: time / 100, rate: (1000 * total) / time };
}

test("a quick adapter keeps to the rate that is asked for", () => {
  for (const rate of [15, 500, 8000]) {
    assert.ok(Math.abs(play({ drawing: 1, step: 0.01, rate }).rate / rate - 1) < 0.05, `${rate}`);
  }
});

test("at full speed a quick adapter fills much of each frame, and drops none", () => {
  const { frame, rate } = play({ drawing: 1, step: 0.01, rate: Number.POSITIVE_INFINITY });
  assert.ok(frame < 17 && rate > 40_000, `${frame} ms, ${rate} steps/s`);
});

test("a slow adapter shares its time between steps and frames", () => {
  const { frame, rate } = play({ drawing: 30, step: 2, rate: 5000 });
  assert.ok(frame < 80 && rate > 200, `${frame} ms, ${rate} steps/s`);
});

test("the pace recovers when drawing becomes slower, and even the dearest step is taken", () => {
  const pacer = new Pacer();
  play({ drawing: 1, step: 0.1, rate: 5000, pacer });
  assert.ok(play({ drawing: 40, step: 0.1, rate: 5000, pacer }).rate > 1000);
  const dear = play({ drawing: 1, step: 999, rate: 5000, pacer });
  assert.ok(dear.frame <= 1000 && dear.rate > 0.9, `${dear.frame} ms, ${dear.rate} steps/s`);
});
