/** InputError is a mistake in a form that the console finds by itself. Its message is written for the person. */
export class InputError extends Error {}
