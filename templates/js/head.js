document.documentElement.classList.add("js");
try {
  const theme = localStorage.getItem("reportgen-theme");
  if (theme) document.documentElement.dataset.theme = theme;
} catch {
  // A sandboxed viewer has no storage, and follows the system's theme.
}
