// Every page in both themes, wide and at a phone's width, from made-up logs: node screenshots.js FOLDER

import { join } from "node:path";
import { fillWithDemo } from "./demo.js";
import { Home, launchChromium } from "./home.js";

const folder = process.argv[2];
if (!folder) throw new Error("name a folder for the screenshots");
const home = new Home();
const browser = await launchChromium();
try {
  fillWithDemo(home);
  home.run("sync");
  const link = await home.serve();
  for (const [size, width, height] of /** @type {const} */ ([
    ["wide", 1360, 900],
    ["phone", 390, 844],
  ])) {
    for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
      const page = await browser.newPage({ colorScheme, viewport: { width, height }, baseURL: link.origin });
      /** @param {string} name */
      const shoot = async (name, fullPage = false) => {
        await page.waitForLoadState();
        await page.screenshot({ path: join(folder, `${name}-${size}-${colorScheme}.png`), fullPage });
      };
      await page.goto(link.href);
      await page.locator("#waiting", { hasText: "rounding" }).waitFor();
      await shoot("first-screen");
      await page.locator(".bar").nth(19).hover();
      await shoot("overview", true);
      for (const name of ["live", "agents", "files", "sessions"]) {
        await page.goto(`/${name}`);
        await shoot(name);
      }
      await page.getByText("Fix the cart's rounding").click();
      await shoot("transcript", true);
      await page.locator(".turn-heading a").first().click();
      await shoot("calls");
      await page.goto("/files?file=/home/ada/shop/src/cart.py");
      await shoot("file");
      await page.keyboard.press("Control+k");
      await page.keyboard.type("round");
      await page.locator("#found mark", { hasText: "round" }).first().waitFor();
      await shoot("search");
      await page.goto("/?model=none");
      await page.locator(".menu summary").nth(1).click();
      await shoot("no-match");
      await page.close();
    }
  }
} finally {
  await browser.close();
  await home.remove();
}
