import { artifactsView } from "./artifacts/view.js";
import { automationsView, automationView } from "./automations/view.js";
import { canvasesView } from "./canvas/list.js";
import { canvasView } from "./canvas/view.js";
import { Connection } from "./net/connection.js";
import { forgetToken, keepToken, keptToken, takeTokenFromAddress } from "./net/token.js";
import { sessionView } from "./session/view.js";
import { Directory } from "./shell/directory.js";
import { homeView } from "./shell/home.js";
import { loginView } from "./shell/login.js";
import { startShell } from "./shell/shell.js";
import { applyTheme } from "./shell/theme.js";
import { toast } from "./ui/toast.js";

// The address #/NAME/ARGUMENT shows views[NAME](app, ARGUMENT), which returns {node, focus?, close?}.
const views = {
  "": homeView,
  session: sessionView,
  automations: automationsView,
  automation: automationView,
  canvases: canvasesView,
  canvas: canvasView,
  artifacts: artifactsView,
};

const connection = new Connection();
const login = loginView((token) => connection.open(token));
let shell;
let storedToken; // which another tab removes when it signs out

function enter() {
  const token = takeTokenFromAddress() ?? keptToken();
  if (token) connection.open(token);
  else login.show();
}

connection.on("up", () => {
  if (storedToken === connection.token && !keptToken()) return location.reload();
  keepToken(connection.token);
  storedToken = keptToken();
  login.hide();
  shell ??= startShell({ connection, directory: new Directory(connection) }, views);
});
connection.on("down", () => shell || login.show("The server does not answer. Trying again…"));
connection.on("refused", (why) => {
  storedToken = null;
  if (keptToken() === connection.token) forgetToken();
  if (keptToken()) enter(); // an old link must not lock out a browser that has the right token
  else login.show(why);
});

addEventListener("hashchange", () => location.hash.startsWith("#token=") && enter());
addEventListener("storage", () => storedToken && !keptToken() && location.reload());
// The second click of a double click would repeat an action, or land on the button that has replaced the first.
const ignoreRepeatedClick = (event) => {
  if (event.detail < 2 || !event.target.closest("button:not([data-repeatable])")) return;
  event.preventDefault();
  event.stopPropagation();
};
addEventListener("click", ignoreRepeatedClick, { capture: true });
// So an action needs no catch of its own to tell the user why it failed.
addEventListener("unhandledrejection", (event) => {
  toast(event.reason.message);
  if (event.reason.expected) event.preventDefault();
});

applyTheme();
enter();
