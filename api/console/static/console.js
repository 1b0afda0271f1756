// The server renders every page. Each of these adds one behaviour, and the pages can be read without them.
import "./charts.js";
import "./cutoff.js";
import "./forms.js";
import "./links.js";
import "./live.js";
import "./receipts.js";
import "./reviews.js";
import "./rows.js";
