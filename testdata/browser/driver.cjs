// Drives one tab for the page's tests, with Puppeteer: Chromium over its DevTools protocol, and Firefox over WebDriver BiDi.
//
// usage: node driver.cjs chromium|firefox PROGRAM
//
// Each line of standard input is a JSON array of a command's name and its arguments. Each answer is a line with a JSON object that
// has "result" or "error". The browser is closed when the input ends.
const readline = require("node:readline");
const puppeteer = require("puppeteer-core");

const [kind, executablePath] = process.argv.slice(2);
// A first start on a loaded machine takes longer than Puppeteer would wait.
const patience = 5 * 60 * 1000;

// Neither browser may reach the network: background services are off, no proxy is used, and no name resolves.
const chromiumFlags = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND",
  "--disable-gpu",
  "--disable-lcd-text",
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];
const firefoxPreferences = {
  "app.normandy.enabled": false,
  "app.update.disabledForTesting": true,
  "browser.newtabpage.enabled": false,
  "browser.region.network.url": "",
  "browser.region.update.enabled": false,
  "browser.safebrowsing.downloads.enabled": false,
  "browser.safebrowsing.malware.enabled": false,
  "browser.safebrowsing.phishing.enabled": false,
  "browser.search.update": false,
  "datareporting.healthreport.uploadEnabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "datareporting.usage.uploadEnabled": false,
  "dom.push.connection.enabled": false,
  "extensions.getAddons.cache.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "extensions.update.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "network.trr.mode": 5,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "toolkit.telemetry.enabled": false,
  "toolkit.telemetry.unified": false,
  // Spare processes only slow the start.
  "dom.ipc.processPrelaunch.enabled": false,
};

let browser, page, address;
let scheme = "light";
let defaultViewport = { width: 1280, height: 760 };
/** What the page did and should not have: errors, dialogs, breaches of its policy, and requests for anything but its own file. */
const faults = [];

async function launch() {
  const options = {
    chromium: { browser: "chrome", pipe: true, args: chromiumFlags },
    firefox: {
      browser: "firefox",
      extraPrefsFirefox: { ...firefoxPreferences, "layout.css.prefers-color-scheme.content-override": scheme === "dark" ? 0 : 1 },
      // Without the first, a release of Firefox ignores services.settings.server.
      env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: "1", MOZ_CRASHREPORTER_DISABLE: "1" },
    },
  }[kind];
  browser = await puppeteer.launch({ ...options, executablePath, defaultViewport, timeout: patience, protocolTimeout: patience });
  page = await browser.newPage();
  page.setDefaultTimeout(patience);
  page.on("pageerror", (error) => faults.push(String(error.stack ?? error)));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("dialog", (dialog) => {
    faults.push(`a dialog: ${dialog.message()}`);
    dialog.dismiss();
  });
  page.on("request", (request) => {
    const [url] = request.url().split("#");
    // Firefox draws the marker of a <summary> with a font of its own, from a data: URL.
    if (url !== address && url !== "about:blank" && !url.startsWith("data:")) faults.push(`a request for ${url}`);
  });
  // Firefox does not report a breach of the policy to its driver.
  await page.evaluateOnNewDocument(() =>
    addEventListener("securitypolicyviolation", (event) => console.error(`${event.effectiveDirective} refused ${event.blockedURI}`)),
  );
}

const commands = {
  async open(file, fragment) {
    await page.goto("about:blank");
    address = file;
    await page.goto(file + fragment);
  },
  resize(width, height) {
    defaultViewport = { width, height };
    return page.setViewport(defaultViewport);
  },
  async prefer(wanted) {
    if (kind === "chromium") return page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: wanted }]);
    if (wanted === scheme) return undefined;
    // Puppeteer cannot emulate media features in Firefox, which takes the scheme from its profile.
    const fragment = await page.evaluate("location.hash");
    scheme = wanted;
    await browser.close();
    await launch();
    return commands.open(address, fragment);
  },
  evaluate: (expression) => page.evaluate(expression),
  click: (x, y) => page.mouse.click(x, y),
  press: (key) => page.keyboard.press(key),
  type: (text) => page.keyboard.type(text),
  async photograph() {
    await page.mouse.move(0, 0);
    return page.screenshot({ encoding: "base64" });
  },
  takeFaults: () => faults.splice(0),
};

async function serve() {
  await launch();
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [name, ...args] = JSON.parse(line);
    try {
      console.log(JSON.stringify({ result: (await commands[name](...args)) ?? null }));
    } catch (error) {
      console.log(JSON.stringify({ error: String(error) }));
    }
  }
  await browser.close();
}

serve();
