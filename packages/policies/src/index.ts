export { abortPolicy, callerRunsPolicy, discardOldestPolicy, discardPolicy } from './policies.js';
