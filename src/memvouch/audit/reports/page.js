const words = document.getElementById("words");
const flag = document.getElementById("flag");
const rows = [...document.querySelectorAll("tr[data-flags]")];

function filter() {
  const wanted = words.value.trim().toLowerCase();
  for (const row of rows) {
    const flagged = !flag.value || row.dataset.flags.split(" ").includes(flag.value);
    row.hidden = !(flagged && row.textContent.toLowerCase().includes(wanted));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("matches").value = wanted || flag.value ? `${shown} of ${rows.length}` : "";
}

words?.addEventListener("input", filter);
flag?.addEventListener("change", filter);
