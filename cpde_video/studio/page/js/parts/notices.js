// Short messages: seen and heard, or only heard.

let timer;

/** A "bad" one stays longer, as it has to be read. */
export function toast(message, tone = "plain") {
  const element = document.getElementById("toast");
  element.textContent = message;
  element.className = `toast shown ${tone}`;
  clearTimeout(timer);
  timer = setTimeout(() => element.classList.remove("shown"), (tone === "bad" ? 5000 : 1800) + 35 * message.length);
}

export function say(message) {
  document.getElementById("spoken").textContent = message;
}
