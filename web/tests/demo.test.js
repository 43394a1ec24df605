import assert from "node:assert/strict";
import { after, afterEach, before, describe, test } from "node:test";
import { distance, MARKUP, openDemo, startSite, until } from "./demo-page.js";

const [DARK, BRIGHT] = [40, 150];

const site = await startSite();

const isPatterned = (picture) =>
  picture.share((x, y) => picture.brightness(x, y) > 110) > 0.03 &&
  picture.share((x, y) => picture.brightness(x, y) < 80) > 0.03;

describe("on a desktop", () => {
  let demo;
  let page;
  before(async () => {
    demo = await openDemo(site);
    page = demo.page;
    await demo.ready();
  });
  afterEach(() => demo.assertClean());
  after(() => page.close());

  const waitForField = (claim, holds) => demo.waitForPicture("#field", claim, holds);
  const waitForMotion = async () => {
    const first = await waitForField("a pattern was drawn", isPatterned);
    await waitForField("the pattern moved", (next) => isPatterned(next) && next.differenceFrom(first) > 0.03);
  };
  const choose = (name) => demo.choose(name);
  const press = (name) => demo.press(name);
  const clearField = async () => {
    await page.fill("#formula", "0 * u");
    await waitForField("the field was dark", (field) => field.share((x, y) => field.brightness(x, y) > DARK) === 0);
  };
  const assertStaysText = async (selector, expected) => {
    await demo.waitForText(selector, expected);
    await demo.assertNoMarkup();
  };

  test("a simulation runs as soon as the page opens", async () => {
    await waitForMotion();
    await demo.waitForText("#step-rate", /^[1-9]/);
    assert.ok(await page.locator("#notice").isHidden());
  });

  test("a typing mistake is shown in place, and the last good formula runs on", async () => {
    await page.fill("#formula", "u + * v");
    await demo.waitForText("#formula-message", /line 1, column 5/);
    assert.equal(await page.getAttribute("#formula", "aria-invalid"), "true");
    await page.fill("#formula", MARKUP);
    await assertStaysText("#formula-message", /column 1: .*`<`/);
    assert.equal(await demo.text("#formula-colours"), `${MARKUP}\n`);
    await waitForMotion();
  });

  for (const name of ["Waves", "Spirals", "Heat"]) {
    test(`the preset ${name} runs`, async () => {
      const former = await demo.picture("#field");
      await choose(name);
      await demo.waitForText("#formula-message", /^$/);
      await waitForField("the picture was replaced", (field) => field.differenceFrom(former) > 0.7);
      await waitForMotion();
    });
  }

  test("the formula and its sliders decide the picture", async () => {
    await page.fill("#formula", "where((x > 5 * alpha - 1) & (y < 0), 1, 0 * u)");
    const lit = (field) => [0.3, 0.75].flatMap((y) => [0.3, 0.7].map((x) => field.brightness(x, y) > BRIGHT)).join();
    await waitForField("one quarter was lit", (field) => lit(field) === "false,true,false,false");
    await page.getByRole("slider", { name: "alpha" }).fill("0");
    await waitForField("the top was lit", (field) => lit(field) === "true,true,false,false");
  });

  test("the boundary decides what lies beyond the edge", async () => {
    await page.fill("#formula", "where(x > 0, 1, u[0, -100])");
    await waitForField(
      "zeros came in",
      (field) => field.brightness(0.2, 0.3) < DARK && field.brightness(0.7, 0.7) > BRIGHT,
    );
    await page.selectOption("#boundary", "wrap");
    await waitForField("the right side came round", (field) => field.brightness(0.2, 0.3) > BRIGHT);
  });

  test("the pointer and the keyboard paint where they are, even during a pause", async () => {
    await clearField();
    await press("Pause");
    await demo.rest();
    assert.equal(await demo.text("#step-rate"), "0");
    const { x, y, width, height } = await page.locator("#field").boundingBox();
    await page.mouse.move(x + 0.25 * width, y + 0.3 * height);
    await page.mouse.down();
    await page.mouse.move(x + 0.45 * width, y + 0.3 * height);
    await page.mouse.up();
    await page.mouse.move(x + 0.7 * width, y + 0.3 * height);
    await page.focus("#field");
    for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "Space"]) await page.keyboard.press(key);

    const field = await waitForField("Space painted", (field) => field.brightness(0.5, 0.5 + 48 / height) > BRIGHT);
    for (const across of [0.25, 0.35, 0.45]) assert.ok(field.brightness(across, 0.3) > BRIGHT);
    for (const place of [
      [0.2, 0.3],
      [0.6, 0.3],
      [0.35, 0.4],
      [0.5, 0.5],
    ])
      assert.ok(field.brightness(...place) < DARK);
    await press("Reset");
    await waitForField("the first picture came back", (reset) => reset.differenceFrom(field) > 0.1);
    await press("Run");
  });

  test("a field that blows up is reported, and starts again when the formula is mended", async () => {
    await page.fill("#formula", "1e10 * u + 1");
    await demo.waitForText("#field-note", /no longer finite/);
    await page.fill("#formula", "u + alpha * laplacian(u)");
    await demo.waitForText("#field-note", /^$/);
    await waitForField("a pattern was drawn", isPatterned);
  });

  test("the simulation rests while it is off screen", async () => {
    await demo.scrollTo("#einsum");
    await demo.waitForText("#time", / ms$/);
    await demo.rest();
    await demo.scrollTo("header");
    await demo.waitForText("#step-rate", /^[1-9]/);
  });

  test("the explorer shows the order, the FLOPs, the WGSL and the time", async () => {
    await demo.scrollTo("#einsum");
    await page.fill("#subscripts", "xy,yz,zw->xw");
    for (const [name, size] of Object.entries({ x: 100, y: 50, z: 200, w: 4 })) {
      await page.getByRole("spinbutton", { name }).fill(`${size}`);
    }
    // 2 · 50 · 200 · 4, then 2 · 100 · 50 · 4. One loop would take 3 · 100 · 50 · 200 · 4.
    await demo.waitForText("#flops", /^120 k$/);
    assert.equal(await demo.text("#saving"), "100×");
    const order = await page.locator("#order li").allTextContents();
    assert.deepEqual(order, ["yz,zw->yw80 k", "xy,yw->xw40 k"]);
    const [time] = await demo.waitForText("#time", /^[\d.]+(?= ms$)/);
    assert.ok(Number(time) > 0);
    const first = await demo.text("#wgsl");
    assert.match(first, /@compute/);
    await page.selectOption("#shaders", { index: 1 });
    assert.notEqual(await demo.text("#wgsl"), first);
  });

  test("the explorer refuses sizes that are wrong or too large", async () => {
    const size = (name) => page.getByRole("spinbutton", { name });
    for (const wrong of ["0", "-3", "2.5", "", "1e30"]) {
      await size("x").fill(wrong);
      await demo.waitForText("#einsum-message", /size of x must be a whole number/);
      await size("x").fill("1000000");
      await demo.waitForText("#einsum-message", /Too large to run here: it needs 54 M elements/);
    }
    assert.deepEqual([await demo.text("#flops"), await demo.text("#time")], ["400 M", "–"]);
    for (const name of "xyzw") await size(name).fill("1000");
    await demo.waitForText("#einsum-message", /it needs 4 G FLOPs/);
  });

  test("the explorer shows mistakes as text, and recovers", async () => {
    await page.fill("#subscripts", "ij,jk->iq");
    await demo.waitForText("#einsum-message", /^einsum.*q/);
    await page.fill("#subscripts", MARKUP);
    await assertStaysText("#einsum-message", /<.* cannot be a label/);
    await page.fill("#subscripts", "...α,α");
    await demo.waitForText("#time", / ms$/);
    assert.deepEqual([await demo.text("#flops"), await demo.text("#einsum-message")], ["512", ""]);
  });

  test("every example is within the limits", async () => {
    for (const example of await page.locator("#examples input").all()) {
      await example.click();
      await until("it ran", async () => /ms/.test(await demo.text("#time")) || (await demo.text("#einsum-message")));
      assert.equal(await demo.text("#einsum-message"), "");
    }
  });

  test("float32 is noise where float64 is smooth, and they agree where nothing cancels", async () => {
    await demo.scrollTo("#precision");
    const digits = async (id) => Number((await demo.waitForText(`#${id}-digits`, /^[\d.]+/))[0]);
    assert.ok((await digits("float32")) < 2);
    assert.ok((await digits("float64")) > 8);
    await demo.rest();
    const [single, double] = [await demo.picture("#float32"), await demo.picture("#float64")];
    const roughness = (picture) => picture.share((x, y) => distance(picture.at(x, y), picture.at(x + 0.01, y)) > 80);
    assert.ok(roughness(single) > 0.2, `${roughness(single)}`);
    assert.ok(roughness(double) < 0.03, `${roughness(double)}`);
    // The polynomial is negative at the centre, and positive beyond the root on the real axis.
    assert.ok(double.at(0.5, 0.5)[1] < 60 && double.at(0.95, 0.5)[1] > 160);

    await page.getByRole("slider", { name: "r", exact: true }).fill("0");
    await until("float32 recovered", async () => (await digits("float32")) > 5 && (await digits("float64")) > 13);
    await demo.rest();
    assert.ok((await demo.picture("#float32")).differenceFrom(await demo.picture("#float64")) < 0.01);
  });

  test("no array outlives its use", async () => {
    await press("Pause");
    const useEverything = async (zoom) => {
      await page.getByRole("slider", { name: "r", exact: true }).fill(zoom);
      await demo.rest();
      for (const name of ["Matrix chain", "MP2", "Waves", "Heat"]) await choose(name);
      await page.click("#field");
      await press("Reset");
      await press("Run");
      await demo.waitForText("#step-rate", /^[1-9]/);
      await press("Pause");
      await demo.rest();
      return page.evaluate(() => probes.resources.size);
    };
    const held = await useEverything("0.5");
    assert.ok(held > 0 && held < 20, `${held}`);
    assert.equal(await useEverything("1"), held);
  });
});

test("on a phone it fits the width and takes touches, and it starts still if motion is unwelcome", async (t) => {
  const phone = { viewport: { width: 320, height: 640 }, hasTouch: true, colorScheme: "dark", reducedMotion: "reduce" };
  const passForHardware = () => Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { value: false });
  const demo = await openDemo(site, { ...phone, prepare: passForHardware });
  const { page } = demo;
  t.after(() => page.close());
  await demo.ready();
  const first = await demo.waitForPicture("#field", "a pattern was drawn", isPatterned);
  await demo.rest();
  assert.equal(await demo.text("#pause"), "Run");
  await page.tap("#field");
  await demo.waitForPicture(
    "#field",
    "a touch painted",
    (field) => distance(field.at(0.5, 0.5), first.at(0.5, 0.5)) > 100,
  );

  await page.tap("#pause");
  await demo.scrollTo("header");
  await demo.waitForPicture("#field", "the pattern moved", (field) => field.differenceFrom(first) > 0.1);
  assert.doesNotMatch(await demo.text("#adapter"), /software/);

  await page.fill("#formula", "w".repeat(300));
  await demo.waitForText("#formula-message", /w{20}/);
  const overflowing = await page.evaluate(() =>
    [...document.querySelectorAll("body *:not(#wgsl *)")]
      .filter((element) => element.getBoundingClientRect().right > innerWidth)
      .map((element) => element.id || element.tagName),
  );
  assert.deepEqual(overflowing, []);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
  await demo.scrollTo("header");
  assert.ok((await demo.picture("header")).brightness(0.01, 0.05) < DARK);
  await demo.assertClean();
});

for (const [lack, prepare, cause] of [
  ["WebGPU", () => delete Navigator.prototype.gpu, /lacks it or has it turned off/],
  ["an adapter", () => Object.assign(navigator.gpu, { requestAdapter: async () => null }), /adapter/],
]) {
  test(`without ${lack}, the page explains itself`, async (t) => {
    const demo = await openDemo(site, { prepare });
    t.after(() => demo.page.close());
    await demo.waitForText("#notice-title", /needs WebGPU/);
    assert.match(await demo.text("#notice-cause"), cause);
    assert.ok(await demo.page.locator("#notice").isVisible());
    assert.equal(await demo.page.locator("fieldset:visible").count(), 0);
    await demo.waitForPicture("#still", "the still picture was shown", isPatterned);
    await demo.assertClean();
  });
}
