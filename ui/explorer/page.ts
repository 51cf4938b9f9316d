// What the page tells the explorer. views/explorer.go defines it, and says what each field means.

export interface Page {
  title: string;
  trace: string;
  why?: Why;
  run?: string;
  export?: string;
  wheel?: string;
}

export interface Why {
  sentence: string;
  passing?: string;
  passingWheel?: string;
}
