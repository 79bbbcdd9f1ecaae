// Runs before the rest has loaded, so that an early Join waits and a failed load is told.

document.getElementById("joining")?.addEventListener("submit", (event) => {
  event.preventDefault();
  const field = /** @type {HTMLInputElement} */ (document.getElementById("join"));
  history.replaceState(null, "", `#${field.value.trim()}`);
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  dispatchEvent(new Event("hashchange"));
});

function showLoadFailure() {
  const status = document.getElementById("status");
  status?.replaceChildren("The game could not be loaded. Reload the page to try again.");
  status?.classList.add("over");
}

document.querySelector("script[type=module]")?.addEventListener("error", showLoadFailure);
addEventListener("loadfailure", showLoadFailure);
