import "../shared/page.css";
import "./home.css";
import "./editor.css";

import { byId } from "../shared/dom";
import { acceptFiles } from "./intake";
import { chooseStarts } from "./starts";
import { submitInline } from "./submit";
import { showTabs } from "./tabs";
import { Workspace } from "./workspace";

const form = byId<HTMLFormElement>("program");
const workspace = new Workspace(byId("editor"), form);
showTabs(workspace);
chooseStarts(workspace);
submitInline(form, workspace, acceptFiles(form, workspace));
