declare module "*.bcp" {
  const text: string;
  export default text;
}
