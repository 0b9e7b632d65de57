import { createRequire } from 'node:module';
import { taskModule } from '@threadwright/core';

/** Found by name, which also works from a bundle made without our plugin. A CommonJS bundle has no import.meta. */
const ownEntry = (): string => createRequire(import.meta.url ?? __filename).resolve('@threadwright/durable');

// The paths are those of the built package.
export const threadModule = (): URL => taskModule('./thread.js', ownEntry());
export const verifyModule = (): URL => taskModule('./verify.js', ownEntry());
