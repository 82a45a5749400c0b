// Writes the query into the address bar, and picks the page up again after a dropped connection.

export default function ({ data, setTriggerValue }) {
  // A new session starts from the query that the page was loaded with. The address bar has the present one.
  if ((window.fisherLabTab ??= data.tab) !== data.tab) return location.reload();

  const embedding = location.search.slice(1).split("&").filter((part) => /^embed(_options)?=/.test(part));
  const query = [...embedding, data.query].filter(Boolean).join("&");
  history.replaceState(history.state, "", location.pathname + (query && `?${query}`));
  closeDrawerIfChanged(location.href);

  // Streamlit would not find out that its session has ended until the next click, which would then be lost.
  const app = document.querySelector("[data-test-connection-state]");
  const watcher = new MutationObserver(() => app.dataset.testConnectionState === "CONNECTED" && setTriggerValue("reconnected", true));
  if (app) watcher.observe(app, { attributeFilter: ["data-test-connection-state"] });
  return () => watcher.disconnect();
}
