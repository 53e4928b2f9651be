import { openBench } from "./bench";
import { openLessons } from "./lessons";

openBench();
void openLessons();
