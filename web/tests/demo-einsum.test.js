// The einsum explorer's results, and the truth of its figures.

import assert from "node:assert/strict";
import { afterEach, test } from "node:test";
import { openDemo, STILL, startSite } from "./demo-page.js";

const demo = await openDemo(await startSite(), { ...STILL, address: "demo/#einsum=i" });
const { page } = demo;
await demo.ready();
afterEach(() => demo.assertClean());

const AGREES = /^✓ .* agree to [5-7] digits/;
const texts = (...ids) => Promise.all(ids.map((id) => demo.text(`#${id}`)));
async function run(einsum, sizes = "") {
  await demo.follow({ einsum, sizes });
  return (await demo.waitForText("#result-check", /.+/))[0];
}

test("a matrix product shows its shape and values, and they are those of the operands", async () => {
  assert.match(await run("ij,jk->ik", "i:3,j:5,k:4"), AGREES);
  assert.equal(await demo.text("#result-shape"), "(3, 4)");
  const [a, b] = await page.evaluate(async () => {
    const gpu = await (await import("../dist/index.js")).openDevice();
    const generator = gpu.generator(7);
    const draw = (shape) => generator.uniform(-1, 1, shape, "float32").tolist();
    return Promise.all([draw([3, 5]), draw([5, 4])]).finally(() => gpu.dispose());
  });
  const element = (i, k) => a[i].reduce((sum, value, j) => sum + value * b[j][k], 0);
  const [first, second, third, gap, last] = (await demo.text("#result-values")).split(", ");
  assert.equal(gap, "…");
  const errors = [first - element(0, 0), second - element(0, 1), third - element(0, 2), last - element(2, 3)];
  assert.ok(Math.max(...errors.map(Math.abs)) < 1e-4, `${errors}`);
});

test("a trace is one number, and it is checked", async () => {
  await demo.choose("Trace");
  await demo.waitForText("#result-check", /^✓/);
  assert.equal(await demo.text("#result-shape"), "()");
  assert.match(await demo.text("#result-values"), /^-?[\d.]+$/);
});

test("the check follows diagonals, dots and NumPy's implicit output", async () => {
  assert.match(await run("bAA,...a", "b:2,A:3,...:4,a:5"), AGREES);
  assert.equal(await demo.text("#result-shape"), "(4, 5, 2)");
});

test("a wrong result is called wrong", async () => {
  await page.evaluate(async () => {
    const { prototype } = (await import("../dist/index.js")).NDArray;
    const { item } = prototype;
    prototype.item = async function () {
      prototype.item = item;
      return (await item.call(this)) + 1;
    };
  });
  assert.match(await run("ij,jk->ik", "i:3,j:5,k:4"), /^✗ /);
});

test("MP2 with extents of 128 has an order, and is too large to run", async () => {
  await demo.follow({ einsum: "pqrs,pi,qa,rj,sb->iajb", sizes: [..."pqrsiajb"].map((label) => `${label}:128`) });
  await demo.waitForText("#einsum-message", /^Too large to run/);
  assert.equal(await page.locator("#order li").count(), 4);
  const shown = await texts("flops", "result-shape", "result-values", "result-check");
  assert.deepEqual(shown, ["275 G", "(128, 128, 128, 128)", "–", ""]);
});

test("it claims no saving and no FLOPs where there are none", async () => {
  for (const [subscripts, flops] of [
    ["i,j->ij", "256"],
    ["ij->ji", "0"],
    ["ii->i", "0"],
    ["ij->i", "256"],
  ]) {
    assert.match(await run(subscripts), AGREES);
    assert.deepEqual(await texts("flops", "saving"), [flops, "none"], subscripts);
    if (flops === "0") assert.equal(await demo.text("#time-label"), "float32");
  }
});

test("an arrow typed as → is an arrow, and other signs are no labels", async () => {
  await page.fill("#subscripts", "ij → ji");
  await demo.waitForText("#order", /^ij->ji0$/);
  assert.deepEqual(await page.locator("#sizes label").allTextContents(), ["i", "j"]);
  await page.fill("#subscripts", "ij×jk");
  await demo.waitForText("#einsum-message", /^× cannot be a label/);
});
