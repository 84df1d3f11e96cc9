// The page that says what to install. The choice follows the # of the address, which browsers send to no server.
import { afterChanges, ask, fields, fill, form } from "./page.js";

function readAddress() {
  form.reset();
  for (const [name, value] of new URLSearchParams(location.hash.slice(1))) fill(name, value);
  ask({ ...fields(), view: "advice" });
}

afterChanges(() => {
  history.replaceState(null, "", `#${new URLSearchParams(fields())}`);
  ask({ ...fields(), view: "advice" });
});
window.onhashchange = readAddress;
readAddress();
