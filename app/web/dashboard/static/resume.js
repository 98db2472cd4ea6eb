// The cookie is sent only below the secret path, which dashboard.js keeps where no other port can
// read it. If that login has ended, the form is shown there.
const secretHome = localStorage.getItem(new URL("./", location).href);
if (secretHome) location.replace(secretHome + location.search);
