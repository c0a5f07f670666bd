// Keeps in view what the chosen kind needs first, by the plan of pools/admin/sections.py.
(() => {
  const form = document.getElementById("pool_form");
  const plan = JSON.parse(document.getElementById("plan").textContent);
  const first = form.querySelector("#first fieldset");
  const sections = [...form.querySelectorAll("#folded fieldset")].map((each) => each.querySelector("details") ?? each);
  const row = (name) => form.querySelector(`.form-row.field-${name}`);
  const sent = (name) => form.elements[name]?.value.trim();

  function inView() {
    const names = plan.first[sent("kind")] ?? plan.first.drop;
    // A private chat needs its link, so that field comes out with the chat.
    return names.includes("required_chat") && sent("required_chat") ? [...names, "join_url"] : names;
  }

  // Moving a row takes the focus from it, so only those that are out of place are moved.
  function fill(section, names) {
    let before = null;
    for (const each of names.map(row).reverse()) {
      if (each.parentElement !== section) section.insertBefore(each, before);
      before = each;
    }
  }

  function follow() {
    const names = inView();
    fill(first, names);
    plan.sections.forEach((own, index) => fill(sections[index], own.filter((name) => !names.includes(name))));
    document.getElementById("save").textContent = sent("chat") ? "Save and announce" : "Save";
  }

  form.addEventListener("input", follow);
  addEventListener("pageshow", follow);
  // Enter, or a phone's Go key, would otherwise announce a pool that is half filled in.
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input:not([type=file])")) event.preventDefault();
  });
})();
