import { openBench } from "./bench";
import { openInputs } from "./inputs";
import { openLessons } from "./lessons";

openInputs();
openBench();
void openLessons();
