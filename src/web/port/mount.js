/* global Module, FS, NODEFS */
// Under Node.js, the program sees the machine's own folders.
Module.preRun = () => {
  for (const entry of module.require("node:fs").readdirSync("/", { withFileTypes: true })) {
    if (!entry.isDirectory() || ["dev", "proc"].includes(entry.name)) continue;
    FS.mkdirTree(`/${entry.name}`);
    FS.mount(NODEFS, { root: `/${entry.name}` }, `/${entry.name}`);
  }
  FS.chdir(process.cwd());
};
