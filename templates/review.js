const command = document.getElementById("command");
const copy = document.getElementById("copy");

function ticked(choice) {
  return [...document.querySelectorAll(`input[name=${choice}]:checked`)].map((box) => box.value);
}

function show() {
  const accepted = ticked("accept");
  const words = accepted.length ? ["--apply", ...accepted] : [];
  words.push(...ticked("dismiss").flatMap((id) => ["--dismiss", id]));
  command.textContent = words.length ? [command.dataset.start, ...words].join(" ") : "";
  copy.hidden = !words.length;
}

if (command) {
  document.addEventListener("change", ({ target }) => {
    for (const box of target.closest("article").querySelectorAll("input")) {
      box.checked &&= box === target;
    }
    show();
  });
  copy.addEventListener("click", () => {
    getSelection().selectAllChildren(command);
    navigator.clipboard?.writeText(command.textContent);
  });
  // A browser keeps the ticks over a reload.
  addEventListener("pageshow", show);
}
