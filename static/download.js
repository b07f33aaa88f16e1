// Starts a download that waited for the password. Any earlier, it would cut the loading of the page short.
addEventListener("load", () => setTimeout(() => document.querySelector("#held-download .button").click()));
